"""pgbench at 2 to 200 clients, with and without the optional LWLock patch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bench import pgbench
from bench.contenders import STOCK
from bench.options import Options
from bench.server import Server
from bench.workload import Figures, Workload
from lwlock.workloads import _shared as lwlock


def measure(jobs: Sequence[pgbench.Pgbench], server: Server, seed: int) -> Figures:
    for job in jobs:
        yield from job.measure(server, seed)


def workload(options: Options) -> Workload:
    jobs = lwlock.pgbench_jobs(options, [2, 32, 200])
    largest = pgbench.workload(jobs[-1], [STOCK, lwlock.PATCHED], lwlock.POOL_SHARE)
    return replace(
        largest,
        title=f"{largest.title}, after select-only and fewer clients",
        trials=[replace(largest.trials[0], measure=partial(measure, jobs))],
        rounds=6,
    )
