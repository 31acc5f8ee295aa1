"""Making a server use the pages of the table "pages" in a given order."""

import time
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from bench.server import Server, Session

PAGE_BYTES = 8192
SEGMENT_PAGES = 131072


def create_empty_table(server: Server) -> None:
    """Pages that are neither read nor dirtied need no room in its file."""
    server.rows("CREATE TABLE pages ()")


def create_sparse_table(server: Server, pages: int, name: str = "pages") -> None:
    """Its files are holes, which take no time to make."""
    server.rows(f"CREATE TABLE {name} ()")
    [(path,)] = server.rows("SELECT pg_relation_filepath(%s)", name)
    for segment, first in enumerate(range(0, pages, SEGMENT_PAGES)):
        size = min(pages - first, SEGMENT_PAGES) * PAGE_BYTES
        file = f"{path}.{segment}" if segment else path
        # By the server, which has to own them
        server.rows(f"COPY (SELECT WHERE false) TO PROGRAM 'truncate --size={size} {file}'")


@dataclass
class Outcome:
    misses: int = 0
    written: int = 0  # dirty pages that the sessions had to write
    longest_search: int = 0  # in ticks; exact on a stock server that does nothing else


def replay(
    sessions: Sequence[Session],
    references: Sequence[int],
    turn: int = 500,
    per_second: float | None = None,
    dirty_every: int = 0,
    real_reads: bool = False,
) -> Outcome:
    """The sessions take turns of one statement, so the order is always the same.

    Pages whose number is a multiple of dirty_every are dirtied.  Real reads
    need a file that holds the pages, and only they count in the server's statistics.
    """
    outcome = Outcome()
    due = time.monotonic()
    for first, session in zip(range(0, len(references), turn), cycle(sessions)):
        pages = array("i", references[first : first + turn])
        [(misses, written, longest)] = session.rows(
            "SELECT * FROM bench_replay('pages', %s, %s, %s)",
            pages.tobytes(),
            dirty_every,
            real_reads,
        )
        outcome.misses += misses
        outcome.written += written
        outcome.longest_search = max(outcome.longest_search, longest)
        if per_second:
            # Time that was lost stays lost: catching up would be a burst.
            now = time.monotonic()
            due = max(due + len(pages) / per_second, now)
            if due > now:
                time.sleep(due - now)
    return outcome
