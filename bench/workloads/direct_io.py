"""Misses that reach the disk: three times the pool, read past the kernel's cache."""

from bench import pgbench
from bench.contenders import everyone
from bench.options import CPUS, Options
from bench.workload import Workload


def workload(options: Options) -> Workload:
    clients = options.clients or 4 * len(CPUS)
    job = pgbench.Pgbench(options, "read-only, direct I/O", "select-only", clients, warm_up=1000)
    return pgbench.workload(job, everyone(options, clients), 1 / 3, debug_io_direct="data")
