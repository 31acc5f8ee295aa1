"""Runs of pgbench, with the server's view of them."""

import math
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from bench.contenders import Contender
from bench.options import CPUS, BenchError, Options
from bench.processes import child, run, wait_for
from bench.results import Kind, Metric
from bench.server import Server
from bench.workload import HIT_RATE, Figures, SweepMeter, Trial, Workload

TPS = Metric("transactions per second", Kind.RATE)
P99 = Metric("p99 latency, ms", Kind.TIME)
ALLOCATIONS = Metric("allocations per second", Kind.NOTE)

MB_PER_SCALE = 15
SAMPLE_SECONDS = 0.02  # between looks at the wait events
LOG_SECONDS = 5  # longer runs log only a sample of the latencies

CLIENTS = "pg_stat_activity WHERE application_name = 'pgbench'"
WAITS = f"""SELECT coalesce(wait_event_type || ':' || wait_event, 'running'), count(*)
    FROM {CLIENTS} GROUP BY 1"""
# A ring's reuses, and pages that the freelist had room for, are no evictions.
IO = """SELECT sum(hits), sum(read_bytes) / current_setting('block_size')::int, sum(evictions)
    FROM pg_stat_io WHERE backend_type = 'client backend' AND object = 'relation'"""


@cache
def perf_can_count(event: str) -> bool:
    if not shutil.which("perf"):
        return False
    command = ["perf", "stat", "-x,", "-e", event, "true"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode == 0 and done.stderr[:1].isdigit()


def scale(options: Options) -> int:
    """A branch for each client, or the read-write test would queue for them."""
    return options.scale or (1 if options.smoke else max(16, 2 * len(CPUS)))


def create_tables(size: int, server: Server) -> None:
    run(server.bindir / "pgbench", "-iq", "-I", "dtGvp", "-s", str(size), server.conninfo)


def wait_for_statistics(server: Server) -> None:
    """Backends report theirs before they leave this view."""
    wait_for("pgbench's backends to exit", lambda: not server.rows(f"SELECT 1 FROM {CLIENTS}"))


def _common_arguments(server: Server, clients: int, seed: int) -> list[str]:
    return [
        *(f"{server.bindir}/pgbench", "-n", f"--random-seed={seed}"),
        *("-c", str(clients), "-j", str(min(clients, len(CPUS)))),
    ]


def run_built_in(server: Server, script: str, clients: int, seed: int, *more: str) -> None:
    """For its effect on the server's statistics."""
    arguments = _common_arguments(server, clients, seed)
    run(*arguments, "-b", script, "-M", "prepared", *more, server.conninfo)
    wait_for_statistics(server)


def take_latencies(directory: Path) -> list[float]:
    """In milliseconds and in order, from pgbench's logs, which are deleted."""
    latencies = []
    for file in directory.glob("pgbench_log.*"):
        with file.open() as lines:
            # A failed transaction has a word there.
            latencies += [int(f) for line in lines if (f := line.split()[2]).isdigit()]
        file.unlink()
    if not latencies:
        raise BenchError("pgbench logged no successful transaction")
    return [max(each, 1) / 1000 for each in sorted(latencies)]


def p99(latencies: Sequence[float]) -> float:
    return latencies[len(latencies) * 99 // 100]


@dataclass(frozen=True)
class Pgbench:
    """Its measure() is for a Trial."""

    options: Options
    case: str
    script: str  # the name of a built-in one, or with "own", the text
    clients: int
    own: bool = False
    warm_up: int = 0  # transactions for each client before a short run

    def _command(self, server: Server, seed: int, *more: str) -> list[str]:
        script = ["-b", self.script, "-M", "prepared"]
        if self.own:
            (server.scratch / "script.sql").write_text(self.script, "utf-8")
            script = ["-f", "script.sql", "-s", str(scale(self.options))]
        return [*_common_arguments(server, self.clients, seed), *script, *more, server.conninfo]

    def _run(self, server: Server, command: Sequence[str]) -> tuple[str, Counter[str]]:
        """Return pgbench's output, and samples of its backends' wait events."""
        waits: Counter[str] = Counter()
        log = server.scratch / "pgbench.out"
        with (
            log.open("w") as output,
            child(
                command, signal.SIGKILL, stdout=output, stderr=output, cwd=server.scratch
            ) as process,
        ):
            while process.poll() is None:
                waits.update(dict(server.rows(WAITS)))
                time.sleep(SAMPLE_SECONDS)

        # perf does not pass its command's exit status on.
        text = log.read_text("utf-8", "replace")
        if process.returncode != 0 or "pgbench: error" in text or "\ntps = " not in text:
            raise BenchError(f"pgbench failed on {server.contender.name}:\n{text.rstrip()}")

        wait_for_statistics(server)
        return text, waits

    def _warm_up(self, server: Server, seed: int) -> None:
        """Fill the pool, and give its usage counts time to settle."""
        server.rows(
            """SELECT pg_prewarm(oid) FROM pg_class
            WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i', 'm')
            ORDER BY relkind = 'i'"""
        )
        server.rows("SELECT pg_stat_force_next_flush()")
        # A quarter of the run, but -T takes whole seconds only.
        length = ["-T", str(math.ceil(self.seconds / 4))]
        if self.options.smoke or (self.warm_up and self.seconds < 4):
            length = ["-t", "50" if self.options.smoke else str(self.warm_up)]
        self._run(server, self._command(server, -seed % 2**32, *length))

    @property
    def seconds(self) -> int:
        """Large machines get large pools, which take longer to turn over."""
        return math.ceil(self.options.duration or 2 + len(CPUS) // 16)

    @property
    def length(self) -> list[str]:
        return ["-t", "200"] if self.options.smoke else ["-T", str(self.seconds)]

    def measure(self, server: Server, seed: int) -> Figures:
        self._warm_up(server, seed)
        return self.measure_warm(server, seed)

    def measure_warm(self, server: Server, seed: int) -> Figures:
        server.rows("SELECT pg_stat_reset_shared('io')")
        meter = SweepMeter(server)

        logged = min(1, LOG_SECONDS / self.seconds)
        command = self._command(server, seed, *self.length, "--log", f"--sampling-rate={logged}")
        event = self.options.perf_event
        if perf_can_count(event):
            # The backends inherit the postmaster's counter.
            perf = ["perf", "stat", "-x,", "-o", "perf.csv", "-e", event, "-p", str(server.pid)]
            command = [*perf, "--", *command]
        output, waits = self._run(server, command)

        transactions = int(re.findall(r"actually processed: ([0-9]+)", output)[0])
        tps = float(re.findall(r"^tps = ([0-9.]+)", output, re.MULTILINE)[-1])
        hits, reads, evictions = map(float, server.rows(IO)[0])
        if not evictions and not self.own:
            raise BenchError(f"{self.case} evicted nothing: the pool holds all the data")
        figures = {
            TPS: tps,
            P99: p99(take_latencies(server.scratch)),
            HIT_RATE: 100 * hits / (hits + reads) if reads else 100,
            ALLOCATIONS: evictions / transactions * tps,
            **meter.figures(evictions),
            **{Metric(name, Kind.WAIT): 100 * n / waits.total() for name, n in waits.items()},
        }
        if perf_can_count(event):
            # A line for each kind of core
            counts = re.findall(r"(?m)^[0-9.]+", (server.scratch / "perf.csv").read_text())
            metric = Metric(f"{event} per transaction", Kind.NOTE)
            figures[metric] = sum(map(float, counts)) / transactions
        yield self.case, self.clients, figures


def workload(
    job: Pgbench, contenders: Sequence[Contender], pool_share: float, **settings: str
) -> Workload:
    """The job on pgbench's tables, with a pool of the given share of their size."""
    size = scale(job.options)
    pool_mb = job.options.pool_mb or round(size * MB_PER_SCALE * pool_share)
    # Room for an image of every page before a checkpoint is forced
    wal_mb = max(1024, 3 * size * MB_PER_SCALE)
    return Workload(
        f"pgbench {job.case} at scale {size}, {' '.join(job.length)}",
        contenders,
        [Trial(job.measure, pool_mb, job.clients, {"max_wal_size": f"{wal_mb}MB", **settings})],
        load=partial(create_tables, size),
        data_mb=size * MB_PER_SCALE,
        writes=job.script != "select-only",
        wal_mb=wal_mb,
    )
