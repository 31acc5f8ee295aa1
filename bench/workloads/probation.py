"""Probation against the server's own policy: on loads that gain, and on loads that lose."""

from dataclasses import replace
from functools import partial

from bench import pgbench
from bench.contenders import STOCK, TUNED_WRITER, Contender, probation
from bench.driver import Driver
from bench.loads import Load, patterns, situations, transactions
from bench.options import Options
from bench.results import Kind, Metric
from bench.server import Server
from bench.workload import (
    HIT_RATE,
    READS,
    WORST_SEARCH,
    Figures,
    Trial,
    Workload,
    size_name,
    worst_search,
)

WRITES = Metric("pages written", Kind.COUNT)
BACKENDS_WRITES = Metric("pages written by backends", Kind.COUNT)
BACKENDS_SHARE = Metric("pages written by backends, % of all", Kind.NOTE)
READS_IN_POOLS = Metric("pages read, % of the pool", Kind.PERCENT)
SWITCHES = Metric("switches since start-up", Kind.NOTE)
IN_USE = Metric("in use at the end", Kind.NOTE)
POOLS_READ = Metric("pools read", Kind.NOTE)
SHARED_MEMORY = Metric("the extension's shared memory, bytes a buffer", Kind.NOTE)

PATTERNS = ["zipf", "uniform", "loop", "queue", "window", "jumps"]
LONG_RUN_POOLS = 100
WARM_UP = 12  # pgbench's transactions for each buffer
WARM_UP_SESSIONS = 16  # before a timed run; with direct I/O, fewer would take long

EXTENSIONS_MEMORY = """SELECT sum(allocated_size)
    / (SELECT setting::int FROM pg_settings WHERE name = 'shared_buffers')
    FROM pg_shmem_allocations WHERE name LIKE 'clocksweep_batch%'"""


def state(server: Server) -> dict[Metric, float]:
    if server.contender.stock:
        return {}
    [(switches, in_use)] = server.rows("SELECT switches, in_use FROM clocksweep_batch_probation")
    return {SWITCHES: switches, IN_USE: in_use}


def count_reads(load: Load, driver: Driver) -> Figures:
    counts = load.count(driver)
    figures = {READS: counts.reads, HIT_RATE: counts.hit_rate}
    if load.data.writes:
        figures[WRITES] = counts.writes
        figures[BACKENDS_WRITES] = counts.backends_writes
        figures[BACKENDS_SHARE] = 100 * counts.backends_writes / counts.writes
    yield load.name, load.clients, figures | state(driver.server)


def count_after_change(load: Load, driver: Driver) -> Figures:
    reads = load.count(driver).reads
    yield load.name, 1, {READS_IN_POOLS: 100 * reads / driver.buffers, **state(driver.server)}


def count_switches(load: Load, pools: int, driver: Driver) -> Figures:
    while (read := driver.counts().reads / driver.buffers) < pools:
        load.measured(driver)
    yield f"{load.name}, long run", 1, {POOLS_READ: read, **state(driver.server)}


def time_pgbench(load: Load, job: pgbench.Pgbench, server: Server, seed: int) -> Figures:
    load.warm_up(Driver(server, WARM_UP_SESSIONS))
    for case, clients, figures in job.measure_warm(server, seed):
        yield case, clients, figures | state(server)


def time_worst_search(pool_mb: int, server: Server, _seed: int) -> Figures:
    [session] = server.pinned_sessions(1)
    yield size_name(pool_mb), 1, {WORST_SEARCH: worst_search(session)}


def shared_memory(pool_mb: int, server: Server, _seed: int) -> Figures:
    yield size_name(pool_mb), 1, {SHARED_MEMORY: server.number(EXTENSIONS_MEMORY)}


def changes(pool_mb: int) -> list[Load]:
    """All of one load is the warm-up, and all of the other is measured."""

    def whole(load: Load, driver: Driver) -> None:
        load.warm_up(driver)
        load.measured(driver)

    zipf, queue, jumps = patterns.synthetic(pool_mb, "zipf", "queue", "jumps")
    return [
        replace(
            first,
            name=f"from {first.name} to {second.name}",
            case="change",
            warm_up=partial(whole, first),
            measured=partial(whole, second),
        )
        for first, second in [(zipf, queue), (zipf, jumps), (queue, zipf)]
    ]


def long_runs(pool_mb: int, pools: int, auto: Contender, cases: list[str]) -> list[Trial]:
    loads = [*patterns.synthetic(pool_mb, *cases), situations.replayed_updates(pool_mb)]
    return [
        replace(
            load.trial(partial(count_switches, load, pools), "counted", only=auto),
            cases=("counted", "switches"),
        )
        for load in loads
    ]


def timed_pgbench(options: Options, load: Load) -> list[Trial]:
    def trial(name: str, case: str, **settings: str) -> Trial:
        job = pgbench.Pgbench(options, f"{load.name}, {name}", "select-only", load.clients)
        measure = partial(time_pgbench, load, job)
        clients = WARM_UP_SESSIONS + max(WARM_UP_SESSIONS, load.clients)
        return Trial(
            measure, load.pool_mb, clients, settings, cases=("timed", case), data=load.data
        )

    return [
        trial("kernel's cache", "cached"),
        trial("direct I/O", "direct", debug_io_direct="data"),
    ]


def workload(options: Options) -> Workload:
    pool_mb = options.pool_mb or (8 if options.smoke else 128)
    large_mb = options.pool_mb or (128 if options.smoke else 4096)
    on, auto = (probation(mode, options.given_batch_size or 0) for mode in ("on", "auto"))

    sizes = pool_mb, options.scale or max(pool_mb * 50 // 128, 1), options.clients or 4
    read_only = transactions.read_only(*sizes, warm_up=WARM_UP, measured=4)
    read_write = transactions.read_write(*sizes, warm_up=WARM_UP, measured=3)
    tuned = replace(
        read_write,
        name=f"{read_write.name}, tuned writer",
        case="tuned",
        settings={**read_write.settings, **TUNED_WRITER},
    )

    if options.smoke:
        loads = patterns.synthetic(pool_mb, "zipf", "queue")
        others = long_runs(4, 2, auto, [])
    else:
        loads = [read_only, read_write, tuned, *patterns.traced(pool_mb, options.trace, 0)]
        loads += patterns.synthetic(pool_mb, *PATTERNS)
        others = [
            *(
                each.trial(partial(count_after_change, each), "counted")
                for each in changes(pool_mb)
            ),
            *long_runs(options.pool_mb or 16, LONG_RUN_POOLS, auto, ["zipf", "uniform"]),
            *timed_pgbench(options, read_only),
        ]

    large = partial(Trial, pool_mb=large_mb, clients=1, settings={"bgwriter_lru_maxpages": 0})
    return Workload(
        f"Probation on {pool_mb} MB, with pgbench at scale {sizes[1]}; counts in the first round",
        [STOCK, on, auto],
        [
            *(load.trial(partial(count_reads, load), "counted") for load in loads),
            *others,
            large(partial(time_worst_search, large_mb), cases=("timed", "worst")),
            large(
                partial(shared_memory, large_mb), only=auto, once=True, cases=("counted", "memory")
            ),
        ],
        rounds=6,
    )
