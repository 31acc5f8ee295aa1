"""Running a load whose reads are counted, not timed, and counting them."""

import time
from collections.abc import Sequence
from itertools import cycle
from typing import NamedTuple

from bench.processes import wait_for
from bench.replay import replay
from bench.server import Server, together
from bench.worker import Worker

# Unchecked, a replay turns the pool over far faster than any real load, and
# than the advisor is made for.  All four are in pools.
MISSES_PER_SECOND = 4
REFERENCES_PER_SECOND = 12
STEP = 1 / 32  # references between two checks of the pace
UNSEEN_MISSES = 1 / 8  # after so many, wait for a worker that has yet to look

UNPACED_STEP = 10000  # references

COUNTS = """SELECT sum(hits), sum(read_bytes) / current_setting('block_size')::int, sum(writes),
    sum(writes) FILTER (WHERE backend_type = 'client backend'), sum(evictions)
    FROM pg_stat_io WHERE object = 'relation'"""


class Counts(NamedTuple):
    """Pages, by the server's statistics."""

    hits: int
    reads: int
    writes: int
    backends_writes: int
    evictions: int  # by the sweep, not within a ring

    def since(self, earlier: "Counts") -> "Counts":
        return Counts(*(now - then for now, then in zip(self, earlier, strict=True)))

    @property
    def hit_rate(self) -> float:
        return 100 * self.hits / (self.hits + self.reads) if self.reads else 100


class Driver:
    """On a server with the advisor, it keeps a pace that the worker can follow.

    It also gives way to a worker that is waiting for a CPU, so that the counts
    are the same on a busy machine.  Other servers get the load at full speed.
    """

    def __init__(self, server: Server, clients: int = 1) -> None:
        self.server = server
        self.sessions = server.sessions(clients)
        self.buffers = int(
            server.number("SELECT setting FROM pg_settings WHERE name = 'shared_buffers'")
        )
        advisor = server.rows("SELECT current_setting('clocksweep_batch.advisor', true)")
        self.worker = Worker(server) if advisor == [("on",)] else None
        self._turns = cycle(self.sessions)
        self._due = 0.0
        self._naps = self._unseen_misses = 0
        for index, session in enumerate(self.sessions):
            session.rows("SELECT setseed(%s)", 1 / (index + 1))

        # The first count reads the catalogs, which the second would take for the load's reads.
        self.counts()

    def pace(self, references: int, misses: int) -> None:
        """Call this after each step of a load, with about what the step did."""
        if self.worker is None:
            return

        # Time that was lost stays lost: catching up would be a burst.
        pools = max(references / REFERENCES_PER_SECOND, misses / MISSES_PER_SECOND)
        now = time.monotonic()
        self._due = max(self._due + pools / self.buffers, now)
        time.sleep(self._due - now)

        self.worker.wait_until_asleep()
        if (naps := self.worker.naps()) != self._naps:
            self._naps, self._unseen_misses = naps, 0
        self._unseen_misses += misses
        if self._unseen_misses >= UNSEEN_MISSES * self.buffers:
            self.worker.wait_for_look()
            self._unseen_misses = 0

    def use(self, pages: Sequence[int]) -> None:
        """Read these pages of the table "pages".  Our sessions take turns."""
        step = int(STEP * self.buffers) if self.worker else UNPACED_STEP
        for first in range(0, len(pages), step):
            some = pages[first : first + step]
            outcome = replay([next(self._turns)], some, step, real_reads=True)
            self.pace(len(some), outcome.misses)

    def repeat(self, statement: str, count: int, step: int) -> None:
        """The statement does something as often as its parameter says.  Our sessions share that."""
        step = step if self.worker else UNPACED_STEP
        for done in range(0, count, step):
            some = min(step, count - done)
            self._run_in_all(statement, some // len(self.sessions))
            self.pace(some, some)

    def _run_in_all(self, statement: str, parameter: int) -> None:
        together(self.sessions, lambda _, session: session.rows(statement, parameter))

    def _wait_for_replay(self) -> None:
        [(position,)] = self.server.primary.rows("SELECT pg_current_wal_flush_lsn()")
        query = "SELECT pg_last_wal_replay_lsn() >= %s::pg_lsn"
        wait_for("the standby to catch up", lambda: self.server.number(query, position))

    def counts(self) -> Counts:
        if self.server.primary is not self.server:
            # Replay reports its statistics at this record.  The commit sends it off.
            self.server.primary.rows(
                "SELECT pg_log_standby_snapshot(), pg_logical_emit_message(true, 'bench', '')"
            )
            self._wait_for_replay()
        for session in *self.sessions, self.server:
            session.rows("SELECT pg_stat_force_next_flush()")
        return Counts(*map(int, self.server.rows(COUNTS)[0]))

    def counts_for_advisor(self) -> Counts:
        """The same, returned once the advisor has had them too."""
        counts = self.counts()
        if self.worker:
            self.worker.wait_for_statistics()
        return counts
