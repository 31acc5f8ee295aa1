"""Whole queries that miss, in new sessions and old ones: what mapping ahead saves."""

import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median

from bench import pgbench
from bench.contenders import STOCK, Settings, ours, probation
from bench.options import Options
from bench.processes import wait_for
from bench.replay import create_empty_table, create_sparse_table, replay
from bench.results import Kind, Metric
from bench.server import Server, Session
from bench.workload import PAGES_PER_MB, WORST_SEARCH, Data, Figures, Trial, Workload, size_name
from bench.workloads.search import MAPPING_POOLS

FAULTS = Metric("page faults", Kind.COUNT)
ELAPSED = Metric("elapsed, ms", Kind.TIME)

REPEATS = 3
ACCOUNTS_PER_PAGE = 61
PREWARM = "SELECT pg_prewarm('pages', first_block => %s, last_block => %s)"
INSERT = "INSERT INTO loaded SELECT repeat('x', 1000) FROM generate_series(1, 7 * %s)"
RANGE_SCAN = "SELECT sum(abalance) FROM pgbench_accounts WHERE aid BETWEEN %s AND %s"
BY_INDEX = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off"
IN_PARALLEL = "SET parallel_setup_cost = 0; SET parallel_leader_participation = off"


def cost(pid: int, work: Callable[[], object]) -> dict[Metric, float]:
    """The time that some work takes, and the faults of the process that does it."""

    def faults() -> int:
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[7])

    before, began = faults(), time.perf_counter()
    work()
    return {ELAPSED: 1000 * (time.perf_counter() - began), FAULTS: faults() - before}


def query(session: Session, text: str, *parameters: object) -> dict[Metric, float]:
    return cost(session.connection.info.backend_pid, partial(session.rows, text, *parameters))


def typical(measure: Callable[[], dict[Metric, float]]) -> dict[Metric, float]:
    runs = [measure() for _ in range(REPEATS)]
    return {metric: median(run[metric] for run in runs) for metric in runs[0]}


def prewarm(buffers: int, server: Server, _seed: int) -> Figures:
    """Each read is of the next pages of a table of two pools, so that all of them miss."""
    halves = count()

    def read(session: Session, pages: int = buffers // 2) -> dict[Metric, float]:
        first = next(halves) % 4 * (buffers // 2)
        session.rows("SELECT pg_prewarm('pg_am', first_block => 0, last_block => 0)")
        return query(session, PREWARM, first, first + pages - 1)

    # Filling the pool maps all of it, but the session goes on mapping ahead for a while.
    for _ in range(2):
        read(server)
    yield "pg_prewarm, session with all mapped", 1, typical(lambda: read(server))
    for _ in range(2 * MAPPING_POOLS - REPEATS):
        read(server)
    yield "pg_prewarm, old session", 1, typical(lambda: read(server))
    yield "pg_prewarm, new session", 1, typical(lambda: read(server.sessions(1)[0]))
    once = typical(lambda: read(server.sessions(1)[0], pages=1))
    yield "one miss, new session", 1, {FAULTS: once[FAULTS]}


def scan(buffers: int, server: Server, seed: int) -> Figures:
    rows, parts = buffers // 2 * ACCOUNTS_PER_PAGE, count()

    def scan_range(settings: str, session: Session | None = None) -> dict[Metric, float]:
        session = session or server.sessions(1)[0]
        session.rows(f"{BY_INDEX}; {settings}")
        first = next(parts) % 4 * rows
        return query(session, RANGE_SCAN, first, first + rows)

    alone = "SET max_parallel_workers_per_gather = 0"
    for _ in range(4):
        scan_range(alone, server)
    yield "range scan, new session", 1, typical(partial(scan_range, alone))
    in_parallel = typical(partial(scan_range, IN_PARALLEL, server))
    yield "range scan, parallel workers", 2, {ELAPSED: in_parallel[ELAPSED]}
    connect = partial(pgbench.run_built_in, server, "select-only", 1, seed, "-C", "-t", "200")
    yield "a connection for each query", 1, {ELAPSED: cost(server.pid, connect)[ELAPSED]}


def insert(buffers: int, server: Server, _seed: int) -> Figures:
    """On a standby, queries have filled the pool, and so replay has mapped none of it."""
    server.rows(PREWARM, 0, 2 * buffers - 1)
    if server.primary is server:
        yield "INSERT, new session", 1, query(server.sessions(1)[0], INSERT, buffers // 2)
        return

    def wait_until(function: str, position: str) -> None:
        wait_for(function, lambda: server.number(f"SELECT {function}() >= %s::pg_lsn", position))

    def resume(position: str) -> None:
        server.rows("SELECT pg_wal_replay_resume()")
        wait_until("pg_last_wal_replay_lsn", position)

    server.rows("SELECT pg_wal_replay_pause()")
    server.primary.rows(INSERT, buffers // 2)
    [(position,)] = server.primary.rows("SELECT pg_current_wal_flush_lsn()")
    wait_until("pg_last_wal_receive_lsn", position)
    pid = server.number("SELECT pid FROM pg_stat_activity WHERE backend_type = 'startup'")
    yield "replay of that INSERT", 1, cost(int(pid), partial(resume, position))


def worst(buffers: int, server: Server, _seed: int) -> Figures:
    """A process also has to map the descriptors that it looks at, unless it set their counts."""
    replay([server], range(buffers), turn=50000)

    def first_search(descriptors_are_mapped: bool) -> dict[Metric, float]:
        [session] = server.sessions(1)
        (session if descriptors_are_mapped else server).rows("SELECT bench_set_usage(5, 5, 0)")
        return {WORST_SEARCH: session.number("SELECT bench_one_search()")}

    case = f"{size_name(buffers // PAGES_PER_MB)}, first search of a session"
    yield case, 1, typical(partial(first_search, False))
    yield f"{case}, descriptors mapped", 1, typical(partial(first_search, True))


def workload(options: Options) -> Workload:
    def pool(default: int) -> int:
        return options.pool_mb or (48 if options.smoke else default)

    def create_tables(pool_mb: int, server: Server) -> None:
        create_sparse_table(server, 2 * pool_mb * PAGES_PER_MB)
        server.rows("CREATE TABLE loaded (filler text)")

    def trial(
        case: str, measure: Callable[[int, Server, int], Figures], pool_mb: int, data: Data
    ) -> Trial:
        # An I/O worker would make the copy, and take the faults, in the session's stead.
        settings: Settings = {"io_method": "sync", "max_worker_processes": 2}
        job = partial(measure, pool_mb * PAGES_PER_MB)
        return Trial(job, pool_mb, 3 * REPEATS, settings, cases=(case,), data=data)

    large, small = pool(1024), pool(256)
    scale = 2 * small * PAGES_PER_MB * ACCOUNTS_PER_PAGE // 100000 + 1
    to_read = Data(partial(create_tables, large), 2 * large, sparse=True)
    to_load = partial(Data, partial(create_tables, small), 3 * small, writes=True)
    return Workload(
        "Queries that miss for half a pool of pages, which come from the kernel's cache",
        [STOCK, ours(options.batch_size), ours(1, "ours-1"), probation(options)],
        [
            trial("prewarm", prewarm, large, to_read),
            trial("scan", scan, small, Data(partial(pgbench.create_tables, scale), 3 * small)),
            trial("insert", insert, small, to_load()),
            trial("replay", insert, small, to_load(standby=True)),
            trial("worst", worst, pool(4096), Data(create_empty_table)),
        ],
    )
