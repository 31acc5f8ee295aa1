"""One LWLock that guards a counter, with and without the optional LWLock patch."""

from functools import partial

from bench.contenders import STOCK
from bench.options import Options
from bench.results import Kind, Metric
from bench.server import Server
from bench.workload import Figures, Trial, Workload
from lwlock.workloads import _shared as lwlock

RATE = Metric("thousand acquisitions per second", Kind.RATE)


def measure(most: int, seconds: float, server: Server, _seed: int) -> Figures:
    sessions = server.sessions(most)
    cases = [("exclusive, uncontended", 0, 0, 1), ("shared, uncontended", 100, 0, 1)]
    cases += [(*mix, backends) for mix in lwlock.MIXES for backends in sorted({min(2, most), most})]
    for case, shared_percent, work, backends in cases:
        rate = lwlock.stress(sessions[:backends], shared_percent, work, seconds)
        yield case, backends, {RATE: rate / 1000}


def workload(options: Options) -> Workload:
    most = options.clients or 64
    seconds = lwlock.stress_seconds(options)
    return Workload(
        f"Backends contending for one LWLock, {seconds} s for each case",
        [STOCK, lwlock.PATCHED],
        [Trial(partial(measure, most, seconds), pool_mb=16, clients=most)],
        load=lwlock.load,
        modules=lwlock.MODULES,
    )
