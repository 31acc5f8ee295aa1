"""pg_prewarm of a table for each CPU: the fastest that real reads can evict."""

import time
from statistics import mean

from bench.contenders import everyone
from bench.options import CPUS, Options
from bench.results import Kind, Metric
from bench.server import Server, Session, together
from bench.workload import PAGES_PER_MB, Figures, SweepMeter, Trial, Workload, create_table

PAGES = Metric("pages read per second", Kind.RATE)
READ_TIME = Metric("µs for a backend to read a page", Kind.NOTE)

READS = "SELECT sum(heap_blks_read) FROM pg_statio_user_tables"


def workload(options: Options) -> Workload:
    clients = options.clients or len(CPUS)
    pool_mb = options.pool_mb or (4 if options.smoke else 64) * clients
    table_pages = 2 * pool_mb * PAGES_PER_MB // clients + 1
    seconds = options.duration or (0.02 if options.smoke else 0.5)

    def load(server: Server) -> None:
        for index in range(clients):
            create_table(server, f"t{index}", table_pages)

    def measure(server: Server, seed: int) -> Figures:
        sessions = server.pinned_sessions(clients)

        def prewarm_for(duration: float) -> float:
            """Returns the time that the sessions took, on average."""

            def repeat(index: int, session: Session) -> float:
                began = time.perf_counter()
                while time.perf_counter() < began + duration:
                    session.rows(f"SELECT pg_prewarm('t{index}'), pg_stat_force_next_flush()")
                return time.perf_counter() - began

            return mean(together(sessions, repeat))

        prewarm_for(seconds / 3)
        before = server.number(READS)
        meter = SweepMeter(server)
        elapsed = prewarm_for(seconds)
        reads = server.number(READS) - before
        figures = {PAGES: reads / elapsed, READ_TIME: 1e6 * elapsed * clients / reads}
        yield "pg_prewarm", clients, figures | meter.figures(reads)

    return Workload(
        f"pg_prewarm for {seconds} s of separate tables, together twice the pool",
        everyone(options, clients),
        # Copy from the kernel in the backend itself, not in an I/O worker.
        [Trial(measure, pool_mb, clients, {"io_method": "sync"})],
        load=load,
        data_mb=2 * pool_mb,
    )
