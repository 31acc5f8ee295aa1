"""Who writes the dirty pages, when the background writer is tuned to write them all."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from bench.contenders import STOCK, TUNED_WRITER, ours
from bench.loads import patterns
from bench.options import Options
from bench.replay import Outcome, create_sparse_table, replay
from bench.results import Kind, Metric
from bench.server import Server, Session, together
from bench.workload import HIT_RATE, PAGES_PER_MB, SweepMeter, Trial, Workload

BY_BACKENDS = Metric("dirty pages written by backends, %", Kind.PERCENT)
WRITTEN = Metric("dirty pages written", Kind.NOTE)

# Lengths are in pools.
DATA = 50000 / 16384
WARM_UP = 3
MEASURED = 2

# References a second.  The writer cleans ahead in proportion to the pace, so a
# slow one is the harder test of large batches.
PER_SECOND = 10000
WARM_UP_PER_SECOND = 40000
DIRTY_EVERY = 4

BY_WRITER = "SELECT buffers_clean FROM pg_stat_bgwriter"

# Called with the sessions, the numbers of the references to make, the pool's buffers and a seed
Load = Callable[[Sequence[Session], range, int, int], list[Outcome]]


def _pace(steps: range) -> int:
    return PER_SECOND if steps.start else WARM_UP_PER_SECOND


def queue(sessions: Sequence[Session], steps: range, buffers: int, _seed: int) -> list[Outcome]:
    """Each page is used twice.  Bursts leave large batches in idle hands."""
    if steps.start == 0:
        for session in sessions:
            session.rows("BEGIN")
    references = patterns.queue(steps, buffers, round(DATA * buffers))
    return [replay(sessions, references, 200, _pace(steps), DIRTY_EVERY)]


def busy(sessions: Sequence[Session], steps: range, buffers: int, seed: int) -> list[Outcome]:
    """All at once, on uniformly random pages."""
    pages = range(round(DATA * buffers))
    references = random.Random(f"{seed} {steps}").choices(pages, k=len(steps))
    count = len(sessions)
    return together(
        sessions,
        lambda i, each: replay([each], references[i::count], 50, _pace(steps) / count, DIRTY_EVERY),
    )


def measure(
    case: str, load: Load, clients: int, buffers: int, server: Server, seed: int
) -> Iterator[tuple[str, int, dict[Metric, float]]]:
    sessions = server.sessions(clients)
    load(sessions, range(WARM_UP * buffers), buffers, seed)

    before = server.number(BY_WRITER)
    meter = SweepMeter(server)
    steps = range(WARM_UP * buffers, (WARM_UP + MEASURED) * buffers)
    outcomes = load(sessions, steps, buffers, seed)
    by_backends = sum(outcome.written for outcome in outcomes)
    written = by_backends + server.number(BY_WRITER) - before
    misses = sum(outcome.misses for outcome in outcomes)
    figures = {
        BY_BACKENDS: 100 * by_backends / written,
        HIT_RATE: 100 * (1 - misses / len(steps)),
        WRITTEN: written,
    }
    yield case, clients, figures | meter.figures(misses)


def workload(options: Options) -> Workload:
    pool_mb = options.pool_mb or (16 if options.smoke else 128)
    buffers = pool_mb * PAGES_PER_MB
    cases: list[tuple[str, Load, int]] = [
        ("queue, open transactions", queue, options.clients or (10 if options.smoke else 90)),
        ("busy", busy, options.clients or 4),
    ]
    return Workload(
        f"{PER_SECOND:,} references a second, dirtying one page in {DIRTY_EVERY}",
        [STOCK, ours(options.batch_size)],
        [
            Trial(
                partial(measure, case, load, clients, buffers),
                pool_mb,
                clients,
                # Every spare connection lowers the limit on batches.
                {
                    **TUNED_WRITER,
                    "max_connections": clients + 1,
                    "superuser_reserved_connections": 0,
                },
            )
            for case, load, clients in cases
        ],
        rounds=3,
        load=partial(create_sparse_table, pages=round(DATA * buffers)),
        data_mb=round(DATA * pool_mb),
    )
