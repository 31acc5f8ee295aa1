"""The hit rate on the user's own trace of page references."""

from bench import tracefile
from bench.contenders import STOCK, ours, unbounded
from bench.options import BenchError, Options
from bench.replay import create_empty_table, replay
from bench.results import Kind, Metric
from bench.server import Server
from bench.workload import HIT_RATE, Figures, SweepMeter, Trial, Workload, size_name

MISSES = Metric("misses", Kind.NOTE)


def workload(options: Options) -> Workload:
    if options.trace is None:
        raise BenchError("WORKLOAD=trace needs a trace of pages: set TRACE to its path")
    trace = tracefile.read(options.trace)
    clients = options.clients or 4
    pool_mb = options.pool_mb or (8 if options.smoke else 128)

    def measure(server: Server, _seed: int) -> Figures:
        meter = SweepMeter(server)
        misses = replay(server.sessions(clients), trace.references).misses
        figures = {HIT_RATE: 100 * (1 - misses / len(trace.references)), MISSES: misses}
        yield size_name(pool_mb), clients, figures | meter.figures(misses)

    return Workload(
        f"{options.trace.name}: {len(trace.references):,} references to {trace.pages:,} pages",
        [STOCK, ours(options.batch_size), unbounded(options.batch_size)],
        [Trial(measure, pool_mb, clients)],
        rounds=1,
        load=create_empty_table,
    )
