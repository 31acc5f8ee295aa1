"""How well each sweep chooses: hit rates on the same sequences of page accesses.

A transaction uses one page, which is the hardest case for giving up batches at
commit.  Counts and seeds are fixed, and the backends wait for each other after
each step, so that the figures depend little on the machine's speed.
"""

from dataclasses import dataclass
from functools import partial
from statistics import median

from bench.contenders import STOCK, ours, rivals, unbounded
from bench.options import CPUS, Options
from bench.results import Kind, Metric
from bench.server import Server, Session, together
from bench.workload import (
    HIT_RATE,
    PAGES_PER_MB,
    Figures,
    SweepMeter,
    Trial,
    Workload,
    create_table,
)

WAITING = Metric("ticks waiting", Kind.NOTE)
BY_BACKENDS = Metric("pages written by backends", Kind.NOTE)
BY_WRITER = Metric("pages written by the background writer", Kind.NOTE)

DATA_PER_POOL = 3
WARM_UP_STEPS = 4  # a step has as many transactions as the pool has buffers
STEPS = 8

# Uses a page in a window of the table, or else anywhere.  A skew above 1 favors
# the window's start.
PROCEDURE = """
CREATE PROCEDURE touch(transactions int, pages int, first int, width int,
    in_window float8, skew float8, INOUT hits int = 0) LANGUAGE plpgsql AS $$
BEGIN
    FOR i IN 1 .. transactions LOOP
        hits := hits + bench_touch('pages',
            CASE WHEN random() < in_window
                THEN (first + floor(width * random() ^ skew)::int) % pages
                ELSE floor(pages * random())::int END,
            random() < 0.1)::int;
        COMMIT;
    END LOOP;
END $$"""
CALL = "CALL touch(%s::int, %s::int, %s::int, %s::int, %s::float8, %s::float8)"
WRITES = "SELECT sum(writes) FROM pg_stat_io WHERE backend_type = %s AND object = 'relation'"


@dataclass(frozen=True)
class Pattern:
    name: str
    width: float = DATA_PER_POOL  # of the window, in pools
    in_window: float = 1  # share of the accesses
    skew: float = 1
    moves: bool = False  # to new pages, every other step
    slow: int = 0  # further backends, with one transaction in each step


PATTERNS = [
    Pattern("uniform"),
    Pattern("skewed", skew=4),
    Pattern("moving", width=0.5, in_window=0.95, moves=True),
    Pattern("skewed, 100 slow", skew=4, slow=100),
]


def measure(pattern: Pattern, fast: int, buffers: int, server: Server, seed: int) -> Figures:
    sessions = server.sessions(fast + pattern.slow)
    pages = DATA_PER_POOL * buffers
    width = int(pattern.width * buffers)
    each = buffers // fast + 1

    for index, session in enumerate(sessions):
        session.rows("SELECT setseed(%s)", 1 / (seed * len(sessions) + index))

    def step(number: int, index: int, session: Session) -> float:
        if index >= fast:
            session.rows(CALL, 1, pages, 0, pages, 1, 1)
            return 0
        first = number // 2 * width if pattern.moves else 0
        return session.number(CALL, each, pages, first, width, pattern.in_window, pattern.skew)

    def totals() -> list[float]:
        for session in sessions:
            session.rows("SELECT pg_stat_force_next_flush()")
        return [
            server.number("SELECT heap_blks_read FROM pg_statio_user_tables"),
            *(server.number(WRITES, who) for who in ("client backend", "background writer")),
        ]

    for number in range(WARM_UP_STEPS):
        together(sessions, partial(step, number))
    before = totals()
    meter = SweepMeter(server)
    hits = 0.0
    waiting = []
    for number in range(WARM_UP_STEPS, WARM_UP_STEPS + STEPS):
        hits += sum(together(sessions, partial(step, number)))
        waiting.append(server.number(f"SELECT {server.contender.waiting}"))
    reads, by_backends, by_writer = (a - b for a, b in zip(totals(), before, strict=True))

    yield (
        pattern.name,
        len(sessions),
        {
            HIT_RATE: 100 * hits / (STEPS * fast * each),
            WAITING: median(waiting),
            BY_BACKENDS: by_backends,
            BY_WRITER: by_writer,
            **meter.figures(reads),
        },
    )


def workload(options: Options) -> Workload:
    fast = options.clients or 4 * (1 + len(CPUS) // 32)
    pool_mb = options.pool_mb or (8 if options.smoke else 124 + fast)
    buffers = pool_mb * PAGES_PER_MB

    def load(server: Server) -> None:
        create_table(server, "pages", DATA_PER_POOL * buffers)
        server.rows(PROCEDURE)

    # The hand is far quicker here than in a real server; the writer has to be too.
    settings = {"bgwriter_delay": 10, "bgwriter_lru_maxpages": 1000, "bgwriter_flush_after": 0}
    return Workload(
        f"Transactions of one page, a tenth dirtying it, on {DATA_PER_POOL} times the pool",
        [STOCK, ours(options.batch_size), unbounded(options.batch_size), *rivals(fast)],
        [
            Trial(partial(measure, pattern, fast, buffers), pool_mb, fast + pattern.slow, settings)
            for pattern in (PATTERNS[:1] if options.smoke else PATTERNS)
        ],
        rounds=6,
        load=load,
        data_mb=DATA_PER_POOL * pool_mb,
    )
