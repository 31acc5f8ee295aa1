"""pgbench's TPC-B-like test, with the pool at 70% of the data."""

from bench import pgbench
from bench.contenders import everyone
from bench.options import CPUS, Options
from bench.workload import Workload


def workload(options: Options) -> Workload:
    clients = options.clients or 2 * len(CPUS)
    job = pgbench.Pgbench(options, "read-write", "tpcb-like", clients, warm_up=1000)
    return pgbench.workload(job, everyone(options, clients), 0.7)
