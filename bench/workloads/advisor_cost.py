"""What the advisor costs on a stock server, and how much of a long search it sees."""

import random
import re
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import pgbench
from bench.contenders import ADVISOR_ON, STOCK, STOCK_WITH_LIBRARY
from bench.options import CPUS, Options
from bench.replay import create_empty_table, replay
from bench.results import Kind, Metric
from bench.server import Server
from bench.workload import PAGES_PER_MB, Trial, Workload, advisor_pid, size_name

CPU = Metric("worker's CPU, % of a core", Kind.NOTE)
TICK_RATE = Metric("ticks per second", Kind.NOTE)
COVERAGE = Metric("coverage, %", Kind.NOTE)
MEMORY = Metric("worker's private memory, MB", Kind.NOTE)
WAKE_UPS = Metric("worker's wake-ups per second", Kind.NOTE)
SEEN = Metric("longest_sweep", Kind.NOTE)
LONGEST = Metric("longest search, true", Kind.NOTE)

ADVISOR = replace(STOCK_WITH_LIBRARY, name="advisor", settings=ADVISOR_ON)
TICKS_PER_SECOND = 100000
RESET = "SELECT clocksweep_batch_reset()"
HAND = "SELECT bench_hand()"

Figures = Iterator[tuple[str, int, dict[Metric, float]]]


def _cpu_seconds(pid: int) -> float:
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def _status(pid: int, name: str) -> int:
    return int(re.findall(rf"(?m)^{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])


def busy(pool_mb: int, seconds: float, server: Server, seed: int) -> Figures:
    buffers = pool_mb * PAGES_PER_MB
    pid = advisor_pid(server)

    # Fill the pool, and the advisor's memory of the three pools' worth that left it.
    server.rows(RESET)
    replay([server], range(4 * buffers), 1000, 16 * buffers)

    draw = partial(random.Random(seed).choices, range(4 * buffers), k=250)

    def tick_for(duration: float) -> float:
        """Returns the ticks per second."""
        began, first, ticks = time.monotonic(), server.number(HAND), 0.0
        while ticks < duration * TICKS_PER_SECOND:
            replay([server], draw())
            ticks = server.number(HAND) - first
            time.sleep(max(began + ticks / TICKS_PER_SECOND - time.monotonic(), 0))
        return ticks / (time.monotonic() - began)

    # A reset makes the worker read the whole pool, and then find the pace anew.
    server.rows(RESET)
    tick_for(seconds / 3)
    began, cpu = time.monotonic(), _cpu_seconds(pid)
    rate = tick_for(seconds)
    figures = {
        CPU: 100 * (_cpu_seconds(pid) - cpu) / (time.monotonic() - began),
        TICK_RATE: rate,
        COVERAGE: server.number("SELECT min(coverage_percent) FROM clocksweep_batch_advice"),
        MEMORY: _status(pid, "RssAnon") / 1024,
    }
    yield f"{size_name(pool_mb)}, busy", 1, figures


def idle(seconds: float, server: Server, _seed: int) -> Figures:
    pid = advisor_pid(server)
    time.sleep(seconds / 2)  # for its polls to slow down
    before = _status(pid, "voluntary_ctxt_switches")
    time.sleep(seconds)
    yield "idle", 1, {WAKE_UPS: (_status(pid, "voluntary_ctxt_switches") - before) / seconds}


def long_searches(buffers: int, server: Server, seed: int) -> Figures:
    # The hot table lies in one run of buffers, which a search has to cross.
    hot = int(0.95 * buffers)
    cold = (buffers - hot) // 2
    cases = {
        "hot table of 95%": [
            page
            for first in range(hot, hot + 16 * cold, cold)
            for page in (*range(hot), *range(first, first + cold))
        ],
        "uniform": random.Random(seed).choices(range(3 * buffers), k=12 * buffers),
    }
    advisor_pid(server)
    for case, references in cases.items():
        half = len(references) // 2
        for phase in references[:half], references[half:]:
            server.rows(RESET)
            outcome = replay([server], phase, per_second=12 * buffers)
        seen = server.number("SELECT longest_sweep FROM clocksweep_batch_clock")
        yield case, 1, {SEEN: seen, LONGEST: outcome.longest_search}


def workload(options: Options) -> Workload:
    pools = [options.pool_mb] if options.pool_mb else [16] if options.smoke else [128, 8192]
    seconds = options.duration or (0.3 if options.smoke else 3)
    job = pgbench.Pgbench(
        options, "read-only", "select-only", options.clients or 2 * len(CPUS), warm_up=8000
    )
    plain = pgbench.workload(job, [STOCK, ADVISOR], 0.7)

    def load(server: Server) -> None:
        plain.load(server)
        create_empty_table(server)

    alone = partial(Trial, clients=1, only=ADVISOR, once=True)
    return replace(
        plain,
        title=f"{plain.title}; in the first round, the worker's own figures",
        trials=[
            *plain.trials,
            alone(partial(idle, 2 * seconds), pools[0]),
            alone(partial(long_searches, pools[0] * PAGES_PER_MB), pools[0]),
            *(alone(partial(busy, mb, seconds), mb) for mb in pools),
        ],
        load=load,
    )
