"""The advisor's predictions, against what a restart with each larger pool really saves."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from bench import tracefile
from bench.contenders import ADVISOR_ON, STOCK, STOCK_WITH_LIBRARY, ours
from bench.options import BenchError, Options
from bench.replay import create_empty_table, replay
from bench.results import Kind, Metric
from bench.server import Server, Session
from bench.workload import PAGES_PER_MB, PREDICTED, TRUE, Trial, Workload, advisor_pid

ERROR = Metric("largest error, points", Kind.NOTE)
ADVISED = Metric("pools with advice", Kind.NOTE)
READS = Metric("reads counted by the server", Kind.NOTE)
MISSES = Metric("misses counted by the advisor, % of reads", Kind.NOTE)
SAMPLED = Metric("sampled misses", Kind.NOTE)
COVERAGE = Metric("coverage, %", Kind.NOTE)

FACTORS = [1.25, 1.5, 2, 3, 4]
CLIENTS = 4

# Of references.  Unchecked, a replay turns the pool over faster than any real load.
POOLS_PER_SECOND = 16

SERVER_READS = "SELECT heap_blks_read FROM pg_statio_user_tables"
ADVICE = """SELECT size_factor::float8, avoidable_percent::float8, misses::float8,
    sampled_misses::float8, coverage_percent::float8 FROM clocksweep_batch_advice"""

Figures = Iterator[tuple[str, int, dict[Metric, float]]]


@dataclass
class Pattern:
    """The same references in every round, so that the truth need be found only once."""

    name: str
    generate: Callable[[], Sequence[int]]
    warm_up: float  # share of the references
    misses: dict[float, int] = field(default_factory=dict)  # on stock, by size of pool

    @cached_property
    def phases(self) -> tuple[Sequence[int], Sequence[int]]:
        references = self.generate()
        split = int(self.warm_up * len(references))
        return references[:split], references[split:]


def patterns(pool: int) -> list[Pattern]:
    """Sizes and lengths are in pools."""

    def uniform(size: float, length: int) -> list[int]:
        return random.Random(1).choices(range(int(size * pool)), k=length * pool)

    def zipf() -> list[int]:
        pages = range(8 * pool)
        weights = list(accumulate((page + 1) ** -0.9 for page in pages))
        return random.Random(1).choices(pages, cum_weights=weights, k=32 * pool)

    return [
        Pattern("uniform", lambda: uniform(5, 18), 0.5),
        Pattern("Zipf", zipf, 0.5),
        Pattern("moving", lambda: [p + i // 4 for i, p in enumerate(uniform(2, 20))], 0.4),
        Pattern("loop of 1.1 pools", lambda: [*range(int(1.1 * pool))] * 10, 0.3),
        Pattern("stream", lambda: range(8 * pool), 0.25),
        Pattern("fits", lambda: [*range(int(0.8 * pool)), *uniform(0.8, 4)], 0.25),
    ]


def find_truth(pattern: Pattern, factor: float, pool_mb: int) -> Trial:
    def measure(server: Server, _seed: int) -> Figures:
        # On stock, neither sessions nor the length of a turn make a difference.
        *_, last = (replay([server], phase, turn=10000) for phase in pattern.phases)
        pattern.misses[factor] = last.misses
        yield from ()

    return Trial(measure, int(factor * pool_mb), 1, only=STOCK, once=True)


def _reads(sessions: Sequence[Session]) -> float:
    for session in sessions:
        session.rows("SELECT pg_stat_force_next_flush()")
    return sessions[0].number(SERVER_READS)


def predict(pattern: Pattern, pool_mb: int, clients: int) -> Trial:
    pace = POOLS_PER_SECOND * pool_mb * PAGES_PER_MB

    def measure(server: Server, _seed: int) -> Figures:
        warm_up, measured = pattern.phases
        sessions = server.sessions(clients)
        advisor_pid(server)
        server.rows(ADVICE)  # reads the catalogs now
        server.rows("SELECT clocksweep_batch_reset()")  # wakes the worker
        replay(sessions, warm_up, per_second=pace)
        before = _reads(sessions)
        server.rows("SELECT clocksweep_batch_reset()")
        replay(sessions, measured, per_second=pace)
        advice = server.rows(ADVICE)
        reads = _reads(sessions) - before

        errors = []
        for factor, predicted, *_ in advice:
            true = 100 * (1 - pattern.misses[factor] / reads) if reads else 0
            if predicted is not None:
                errors.append(abs(predicted - true))
                yield f"{pattern.name}, {factor:g}x", clients, {PREDICTED: predicted, TRUE: true}

        _, _, misses, sampled, coverage = advice[0]
        figures = {
            ADVISED: len(errors),
            ERROR: max(errors, default=None),
            READS: reads,
            MISSES: 100 * misses / reads if reads else None,
            SAMPLED: sampled,
            COVERAGE: coverage,
        }
        yield pattern.name, clients, {m: v for m, v in figures.items() if v is not None}

    return Trial(measure, pool_mb, clients, ADVISOR_ON)


def workload(options: Options) -> Workload:
    pool_mb = options.pool_mb or (8 if options.smoke else 128)
    if pool_mb % 4:
        raise BenchError(f"workload advisor needs a POOL_MB that 4 divides, not {pool_mb}")
    chosen = patterns(pool_mb * PAGES_PER_MB)
    if options.smoke:
        del chosen[1:]
    elif options.trace:
        trace = tracefile.read(options.trace)
        chosen.insert(0, Pattern("trace", lambda: trace.references, 0.2))

    trials = []
    for pattern in chosen:
        trials += [find_truth(pattern, factor, pool_mb) for factor in FACTORS]
        trials.append(predict(pattern, pool_mb, options.clients or CLIENTS))
    return Workload(
        f"Advice on a pool of {pool_mb} MB, and the same references on each larger one",
        [STOCK_WITH_LIBRARY, ours(1, "ours-1"), ours(options.batch_size)],
        trials,
        rounds=1,
        load=create_empty_table,
    )
