"""What the advisor costs the search, which then notes each victim in shared memory."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from bench.contenders import ADVISOR_ON, ours
from bench.options import Options
from bench.server import Server
from bench.worker import Worker
from bench.workload import Figures, Trial, Workload, size_word
from bench.workloads.search import case_name, old_sessions, search

ADVISED = "ours-advisor"


def measure(pool_mb: int, backends: int, seconds: float, server: Server, seed: int) -> Figures:
    sessions = old_sessions(server, backends, pool_mb)
    worker = Worker(server) if server.contender.name == ADVISED else None

    # Where the backends have all CPUs, a running worker also takes their time.
    for state in "running", "stopped":
        with worker.paused() if worker and state == "stopped" else nullcontext():
            for ticks in 1, 6:
                figures = search(server, sessions, ticks, seconds, seed)
                yield f"{case_name(pool_mb, ticks)}, worker {state}", backends, figures


def workload(options: Options) -> Workload:
    backends = options.clients or 2
    seconds = options.duration or (0.02 if options.smoke else 0.06)
    pools = [options.pool_mb] if options.pool_mb else [128] if options.smoke else [128, 4096]
    plain = ours(options.batch_size)
    trial = partial(Trial, clients=backends, settings={"bgwriter_lru_maxpages": 0})
    return Workload(
        f"The victim search with the advisor and without, {seconds} s for each case",
        [plain, replace(plain, name=ADVISED, settings={**plain.settings, **ADVISOR_ON})],
        [
            trial(partial(measure, mb, backends, seconds), mb, cases=(size_word(mb),))
            for mb in pools
        ],
        rounds=15,
    )
