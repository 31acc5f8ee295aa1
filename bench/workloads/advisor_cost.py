"""What the advisor costs on a stock server, and how much of a long search it sees."""

import random
import time
from array import array
from dataclasses import replace
from functools import partial

from bench import pgbench
from bench.contenders import ADVISOR_ON, STOCK, STOCK_WITH_LIBRARY
from bench.options import CPUS, Options
from bench.replay import create_empty_table, create_sparse_table, replay
from bench.results import Kind, Metric
from bench.server import Server
from bench.worker import Worker
from bench.workload import PAGES_PER_MB, Data, Figures, Trial, Workload, size_name, size_word

CPU = Metric("worker's CPU, % of a core", Kind.NOTE)
MISS_RATE = Metric("misses per second", Kind.NOTE)
LATE = Metric("rows of the forecast for which the worker was late", Kind.NOTE)
MEMORY = Metric("worker's private memory, MB", Kind.NOTE)
WAKE_UPS = Metric("worker's wake-ups per second", Kind.NOTE)
SEEN = Metric("longest_sweep", Kind.NOTE)
LONGEST = Metric("longest search, true", Kind.NOTE)
STALLS = Metric("stalls", Kind.NOTE)
SEEN_MS = Metric("longest_ms", Kind.NOTE)
LONGEST_MS = Metric("longest search, true, ms", Kind.NOTE)

ADVISOR = replace(STOCK_WITH_LIBRARY, name="advisor", settings=ADVISOR_ON)
MISSES_PER_SECOND = 100000
STALL_POOLS_MB = [256, 1024]
RESET = "SELECT clocksweep_batch_reset()"

# A worker that does not keep up would look cheap.
LATE_ROWS = """SELECT count(*) FROM clocksweep_batch_forecast
    WHERE caveat_code IN ('not_running', 'behind', 'late')"""

# The server evaluates these from left to right.
TIMED_USE = """SELECT clock_timestamp(), (bench_replay('pages', %s, 0)).longest_search,
    clock_timestamp()"""

# Each of these runs until it is cancelled.
SCANS = {
    "small scans": """DO $$ BEGIN FOR ms IN 1 .. 1000000 LOOP
        PERFORM count(*), pg_sleep_until(now() + ms * interval '1 ms') FROM small;
    END LOOP; END $$""",
    "a scan of 1 TB": "SELECT count(*) FROM huge",
}


def busy(pool_mb: int, seconds: float, scans: bool, server: Server, seed: int) -> Figures:
    buffers = pool_mb * PAGES_PER_MB
    worker = Worker(server)

    # Fill the pool, and the largest of the advisor's models.
    server.rows(RESET)
    replay([server], range(5 * buffers), 1000, 6 * buffers)

    draw = partial(random.Random(seed).choices, range(5 * buffers), k=250)
    pace = min(MISSES_PER_SECOND, 8 * buffers)  # no real load turns a small pool over faster

    def miss_for(duration: float) -> float:
        """Returns the misses per second."""
        began, misses = time.monotonic(), 0
        while misses < duration * pace:
            misses += replay([server], draw()).misses
            time.sleep(max(began + misses / pace - time.monotonic(), 0))
        return misses / (time.monotonic() - began)

    def measure() -> dict[Metric, float]:
        # The worker has to find the new pace first.
        server.rows(RESET)
        miss_for(seconds / 3)
        began, cpu = time.monotonic(), worker.cpu_seconds()
        rate = miss_for(seconds)
        return {
            CPU: 100 * (worker.cpu_seconds() - cpu) / (time.monotonic() - began),
            MISS_RATE: rate,
            LATE: server.number(LATE_ROWS),
            MEMORY: worker.private_mb(),
        }

    yield f"{size_name(pool_mb)}, {'no scans' if scans else 'busy'}", 1, measure()
    if not scans:
        return

    create_sparse_table(server, 2**20 * PAGES_PER_MB, "huge")
    server.rows("CREATE TABLE small AS SELECT generate_series(1, 1000)")
    for (name, query), session in zip(SCANS.items(), server.sessions(len(SCANS)), strict=True):
        session.rows("SET max_parallel_workers_per_gather = 0")
        session.connection.pgconn.send_query(query.encode())
        yield f"{size_name(pool_mb)}, {name}", 1, measure()
        session.connection.cancel()


def idle(seconds: float, server: Server, _seed: int) -> Figures:
    worker = Worker(server)
    time.sleep(seconds / 2)  # for its polls to slow down
    before = worker.naps()
    time.sleep(seconds)
    yield "idle", 1, {WAKE_UPS: (worker.naps() - before) / seconds}


def long_searches(buffers: int, server: Server, seed: int) -> Figures:
    # The hot table lies in one run of buffers, which a search has to cross.
    hot = int(0.95 * buffers)
    cold = (buffers - hot) // 2
    cases = {
        "hot table of 95%": [
            page
            for first in range(hot, hot + 16 * cold, cold)
            for page in (*range(hot), *range(first, first + cold))
        ],
        "uniform": random.Random(seed).choices(range(3 * buffers), k=12 * buffers),
    }
    Worker(server)
    for case, references in cases.items():
        half = len(references) // 2
        for phase in references[:half], references[half:]:
            server.rows(RESET)
            outcome = replay([server], phase, per_second=12 * buffers)
        seen = server.number("SELECT longest_sweep FROM clocksweep_batch_clock")
        yield case, 1, {SEEN: seen, LONGEST: outcome.longest_search}


def stall(pool_mb: int, server: Server, seed: int) -> Figures:
    """A uniform load has no stall.  Then every count is set to 5, and one miss is timed."""
    buffers = pool_mb * PAGES_PER_MB
    worker = Worker(server)

    def seen() -> dict[Metric, float]:
        worker.wait_for_look()
        [row] = server.rows("SELECT stalls, longest_ms::float8 FROM clocksweep_batch_stalls")
        return {m: v for m, v in zip((STALLS, SEEN_MS), row, strict=True) if v is not None}

    def use(page: int) -> dict[Metric, float]:
        [(began, ticks, ended)] = server.rows(TIMED_USE, array("i", [page]).tobytes())
        return {LONGEST: ticks, LONGEST_MS: 1000 * (ended - began).total_seconds()}

    # The first search of a full pool takes a whole pass under any load, so count after that.
    draw = partial(random.Random(seed).choices, range(3 * buffers), k=2 * buffers)
    for pages in draw(), draw():
        server.rows(RESET)
        worker.wait_for_look()
        outcome = replay([server], pages, per_second=6 * buffers)
    yield f"{size_name(pool_mb)}, uniform", 1, {LONGEST: outcome.longest_search, **seen()}

    # Rehearse, or a page of the catalogs would be the miss that stalls.
    use(0)
    server.rows("SELECT bench_set_usage(5, 5, 0), clocksweep_batch_reset()")
    worker.wait_for_look()
    yield f"{size_name(pool_mb)}, all hot", 1, use(3 * buffers) | seen()


def workload(options: Options) -> Workload:
    pools = [options.pool_mb] if options.pool_mb else [16] if options.smoke else [128, 8192]
    seconds = options.duration or (0.3 if options.smoke else 3)
    job = pgbench.Pgbench(
        options, "read-only", "select-only", options.clients or 2 * len(CPUS), warm_up=8000
    )
    plain = pgbench.workload(job, [STOCK, ADVISOR], 0.7)
    stall_pools = STALL_POOLS_MB[: 1 if options.smoke else None]

    alone = partial(Trial, clients=1, only=ADVISOR, once=True, data=Data(create_empty_table))
    return replace(
        plain,
        title=f"{plain.title}; in the first round, the worker's own figures",
        trials=[
            *(replace(trial, cases=("pgbench",)) for trial in plain.trials),
            alone(partial(idle, 2 * seconds), pools[0], cases=("idle",)),
            alone(partial(long_searches, pools[0] * PAGES_PER_MB), pools[0], cases=("stalls",)),
            *(alone(partial(stall, mb), mb, cases=("stalls",)) for mb in stall_pools),
            *(alone(partial(busy, mb, seconds, False), mb, cases=(size_word(mb),)) for mb in pools),
            alone(partial(busy, pools[0], seconds, True), pools[0], cases=("scans",)),
        ],
    )
