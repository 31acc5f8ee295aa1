"""pgbench's select-only test, with the pool at 70% of the data."""

from bench import pgbench
from bench.contenders import everyone
from bench.options import CPUS, Options
from bench.workload import Workload


def workload(options: Options) -> Workload:
    clients = options.clients or 2 * len(CPUS)
    job = pgbench.Pgbench(options, "read-only", "select-only", clients, warm_up=8000)
    return pgbench.workload(job, everyone(options, clients), 0.7)
