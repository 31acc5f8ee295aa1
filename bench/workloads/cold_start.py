"""Starting the server and filling its empty pool, with and without prefault."""

import time
from functools import partial

from bench.contenders import ours
from bench.options import CPUS, Options
from bench.results import Kind, Metric
from bench.server import Server, together
from bench.workload import PAGES_PER_MB, Figures, Trial, Workload, create_table

START = Metric("start-up, ms", Kind.TIME)
FILL = Metric("filling the pool, ms", Kind.TIME)
BOTH = Metric("start-up and filling, ms", Kind.TIME)


def workload(options: Options) -> Workload:
    clients = options.clients or len(CPUS)
    pool_mb = options.pool_mb or (16 if options.smoke else max(1024, 32 * clients))
    share = max(pool_mb * PAGES_PER_MB // clients, 1)

    def measure(server: Server, seed: int) -> Figures:
        sessions = server.pinned_sessions(clients)
        query = "SELECT pg_prewarm('pages', first_block => %s, last_block => %s)"
        began = time.perf_counter()
        together(sessions, lambda i, session: session.rows(query, i * share, (i + 1) * share - 1))
        fill = 1000 * (time.perf_counter() - began)
        start = 1000 * server.startup_seconds
        yield f"{pool_mb} MB", clients, {START: start, FILL: fill, BOTH: start + fill}

    return Workload(
        "Start-up, then pg_prewarm of a table as large as the pool",
        [ours(options.batch_size), ours(options.batch_size, "prefault", prefault="on")],
        [Trial(measure, pool_mb, clients, {"io_method": "sync"})],
        rounds=6,
        load=partial(create_table, name="pages", pages=share * clients),
        data_mb=pool_mb,
    )
