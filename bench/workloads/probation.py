"""Probation against the server's own policy: on loads that gain, and on loads that lose."""

from dataclasses import replace
from functools import partial

from bench import pgbench
from bench.contenders import STOCK, TUNED_WRITER, probation
from bench.driver import Driver
from bench.loads import Load, judged, shifts
from bench.loads.transactions import Bank
from bench.options import Options
from bench.results import Kind, Metric
from bench.server import Server
from bench.workload import (
    HIT_RATE,
    READS,
    WORST_SEARCH,
    Figures,
    SweepMeter,
    Trial,
    Workload,
    size_name,
    worst_search,
)

WRITES = Metric("pages written", Kind.COUNT)
BACKENDS_SHARE = Metric("pages written by backends, % of all", Kind.NOTE)
SYNCS = Metric("syncs of WAL by backends", Kind.NOTE)
WARM_UP = Metric("pools read in the warm-up", Kind.NOTE)
POOLS_READ = Metric("pools read", Kind.COUNT)
SHARED_MEMORY = Metric("the extension's shared memory, bytes a buffer", Kind.NOTE)

SMOKE_CASES = ["zipf", "queue", "partitions", "scanned_used", "series", "standby"]
LEARNING_STEPS = 16
LOOK_UPS_PER_MISS = 0.72  # on stock, at the default scale
WARM_UP_SESSIONS = 16  # before a timed run; with direct I/O, fewer would take long

WAL_SYNCS = """SELECT sum(fsyncs) FROM pg_stat_io
    WHERE object = 'wal' AND backend_type = 'client backend'"""
EXTENSIONS_MEMORY = """SELECT sum(allocated_size)
    / (SELECT setting::int FROM pg_settings WHERE name = 'shared_buffers')
    FROM pg_shmem_allocations WHERE name LIKE 'clocksweep_batch%'"""


def count_reads(load: Load, driver: Driver) -> Figures:
    start = driver.counts()  # the statistics outlast a restart
    load.warm_up(driver)
    meter = SweepMeter(driver.server)
    before = driver.counts()
    syncs = driver.server.number(WAL_SYNCS)
    load.measured(driver)
    counts = driver.counts().since(before)

    figures = {READS: counts.reads, HIT_RATE: counts.hit_rate}
    if counts.writes and load.data.writes and not load.data.standby:
        figures[WRITES] = counts.writes
        figures[BACKENDS_SHARE] = 100 * counts.backends_writes / counts.writes
    if load.settings.get("fsync") == "on":
        figures[SYNCS] = driver.server.number(WAL_SYNCS) - syncs
    figures[WARM_UP] = before.since(start).reads / driver.buffers
    yield load.name, load.clients, figures | meter.figures(counts.evictions)


def count_learning(bank: Bank, server: Server, _seed: int) -> Figures:
    """From start-up, in steps that each cost stock about a pool of reads."""
    driver = Driver(server)
    for step in range(1, LEARNING_STEPS + 1):
        before = driver.counts()
        bank.look_up(LOOK_UPS_PER_MISS, driver)
        reads = driver.counts().since(before).reads
        yield f"learning, pool {step}", 1, {POOLS_READ: reads / driver.buffers}


def time_pgbench(load: Load, job: pgbench.Pgbench, server: Server, seed: int) -> Figures:
    load.warm_up(Driver(server, WARM_UP_SESSIONS))
    return job.measure_warm(server, seed)


def time_worst_search(pool_mb: int, server: Server, _seed: int) -> Figures:
    [session] = server.pinned_sessions(1)
    yield size_name(pool_mb), 1, {WORST_SEARCH: worst_search(session)}


def shared_memory(pool_mb: int, server: Server, _seed: int) -> Figures:
    yield size_name(pool_mb), 1, {SHARED_MEMORY: server.number(EXTENSIONS_MEMORY)}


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
    loads = judged.loads(options)
    read_only, read_write = loads["read_only"], loads["read_write"]
    loads["tuned"] = replace(
        read_write,
        name=f"{read_write.name}, tuned writer",
        case="tuned",
        settings={**read_write.settings, **TUNED_WRITER},
    )
    small_bank = Bank(judged.pool_size(options, 32), options.scale)
    small = small_bank.read_only(1)
    loads["standby"] = replace(
        small,
        name=f"{small.name}, standby",
        case="standby",
        data=replace(small.data, writes=True, standby=True),
    )
    for load in [
        *shifts.with_scans(small.pool_mb),
        small_bank.updates("250 updates a second", "slow_updates", 5, 0.02, {}),
        small_bank.updates(
            "1,500 updates a second", "updates", 30, 0.02, {"bgwriter_lru_maxpages": 1000}
        ),
        small_bank.updates("a job that updates", "job", 10_000, 0, {"fsync": "on"}),
    ]:
        loads[load.case] = load
    if options.smoke:
        loads = {case: loads[case] for case in SMOKE_CASES}

    on = probation(options)
    bank = Bank(read_only.pool_mb, options.scale)
    large_mb = options.pool_mb or (128 if options.smoke else 4096)
    large = partial(Trial, pool_mb=large_mb, clients=1, settings={"bgwriter_lru_maxpages": 0})
    learning = Trial(partial(count_learning, bank), bank.pool_mb, 1, once=True, data=bank.data)
    return Workload(
        f"Probation, with pgbench at scale {bank.scale}; counts in the first round",
        [STOCK, on],
        [
            *(load.trial(partial(count_reads, load), ("counted",)) for load in loads.values()),
            replace(learning, cases=("counted", "learning")),
            *([] if options.smoke else timed_pgbench(options, read_only)),
            large(partial(time_worst_search, large_mb), cases=("timed", "worst")),
            large(
                partial(shared_memory, large_mb), only=on, once=True, cases=("counted", "memory")
            ),
        ],
        rounds=6,
    )
