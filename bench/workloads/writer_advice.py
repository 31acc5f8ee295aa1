"""Following the report's steps for the background writer, against leaving it alone."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial

from bench import pgbench
from bench.contenders import ADVISOR_ON, STOCK_WITH_LIBRARY, probation
from bench.driver import Driver
from bench.options import Options
from bench.processes import run
from bench.results import Kind, Metric
from bench.server import Server
from bench.workload import Data, Figures, Trial, Workload

BY_BACKENDS = Metric("victims written by backends, %", Kind.NOTE)
WRITES = Metric("pages written per transaction", Kind.COUNT)
SLOWEST = Metric("slowest transaction, ms", Kind.TIME)
WAITING = Metric("waiting for writes, ms a second", Kind.NOTE)
SYNC = Metric("a checkpoint's sync, ms", Kind.TIME)
TUNE_BEFORE = Metric('verdict "tune" before', Kind.NOTE)
KEEP_AFTER = Metric('verdict "keep" afterwards', Kind.NOTE)

# The settings whose steps each contender takes.  The usual advice has no third.
FOLLOWS = {
    "advised": ("bgwriter_",),
    "on-advised": ("bgwriter_",),
    "usual": ("bgwriter_delay", "bgwriter_lru_maxpages"),
}

# Writes to a fast machine's cache can be too quick for the default threshold.
ARGUMENTS = "period => make_interval(secs => %s), min_saved_ms => 1"

MB_PER_SCALE = 135
SMALL_POOL_MB = 32

COUNTS = """SELECT sum(writes), sum(writes) FILTER (WHERE backend_type = 'background writer'),
    sum(writes) FILTER (WHERE own), sum(write_time) FILTER (WHERE own),
    (SELECT num_done FROM pg_stat_checkpointer), (SELECT sync_time FROM pg_stat_checkpointer)
    FROM pg_stat_io, LATERAL (SELECT context = 'normal'
        AND backend_type NOT IN ('background writer', 'checkpointer')) AS v(own)
    WHERE object = 'relation'"""

UPDATE = """UPDATE pgbench_accounts SET abalance = abalance + 1
    WHERE aid = ANY (ARRAY(SELECT random(1, 100000 * :scale) FROM generate_series(1, 100)));"""
INSERT = "INSERT INTO keys SELECT gen_random_uuid() FROM generate_series(1, 100);"
COPY = "COPY bulk FROM PROGRAM 'seq 1000000';\nVACUUM (FREEZE) bulk;"


def create_tables(scale: int, server: Server) -> None:
    # With few rows in a page, the table loads quickly and updates leave its index alone.
    run(server.bindir / "pgbench", "-iq", "-IdtGvp", "-F10", f"-s{scale}", server.conninfo)
    server.rows(
        """CREATE TABLE keys AS SELECT gen_random_uuid() AS key FROM generate_series(1, 500000);
        CREATE INDEX ON keys (key) WITH (fillfactor = 15);
        CREATE TABLE bulk (n int)"""
    )


@cache
def loader(scale: int) -> Callable[[Server], None]:
    """Trials share their data if they have the very same function for it."""
    return partial(create_tables, scale)


@dataclass(frozen=True)
class Load:
    case: str
    script: str  # the text, or the name of one of pgbench's own
    clients: int = 1
    rate: int = 0  # transactions a second, or 0 for as many as there can be

    def run(self, server: Server, scale: int, seconds: int, seed: int) -> list[float]:
        """Return the latencies, the shortest first."""
        script = ["-b", self.script]
        if ";" in self.script:
            (server.scratch / "script.sql").write_text(self.script, "utf-8")
            script = ["-f", "script.sql", f"-s{scale}"]
        run(
            *(f"{server.bindir}/pgbench", "-n", "--log", f"--random-seed={seed}", *script),
            *(f"-c{self.clients}", f"-T{seconds}", *[f"-R{self.rate}"] * bool(self.rate)),
            server.primary.conninfo,
            cwd=server.scratch,
        )
        pgbench.wait_for_statistics(server.primary)
        return pgbench.take_latencies(server.scratch)

    def measure(self, scale: int, seconds: int, server: Server, seed: int) -> Figures:
        driver = Driver(server)

        def ask(query: str, length: int, seed: int) -> tuple[list[float], list[str]]:
            """Run the load, and then a query about that time alone."""
            server.rows("SELECT clocksweep_batch_reset_advice()")
            began = time.monotonic()
            latencies = self.run(server, scale, length, seed)
            driver.counts_for_advisor()
            return latencies, [text for (text,) in server.rows(query, time.monotonic() - began)]

        # Or the kernel would write our copy of the data back during a checkpoint.
        if server.rows("SHOW fsync") == [("on",)]:
            os.sync()

        # Fill the pool, and then with the load's own pages.
        server.rows("SELECT pg_prewarm('pgbench_accounts')")
        replace(self, rate=0).run(server, scale, 1, seed + 3000)
        _, report = ask(f"SELECT clocksweep_batch_report({ARGUMENTS})", 1, seed + 1000)
        steps = [line.strip() for line in report if "  ALTER SYSTEM SET bgwriter_" in line]
        for step in steps:
            if step.split()[3].startswith(FOLLOWS.get(server.contender.name, ())):
                server.rows(step)
        server.rows("SELECT pg_reload_conf()")
        self.run(server, scale, 1, seed + 2000)

        driver.counts()
        before = server.rows(COUNTS)[0]
        query = f"SELECT verdict FROM clocksweep_batch_verdicts({ARGUMENTS}) WHERE topic = 'writer'"
        latencies, verdict = ask(query, seconds, seed)
        writes, by_writer, by_backends, waiting, checkpoints, syncing = (
            float(now - then) for now, then in zip(server.rows(COUNTS)[0], before, strict=True)
        )
        figures = {
            pgbench.TPS: len(latencies) / seconds,
            pgbench.P99: pgbench.p99(latencies),
            SLOWEST: latencies[-1],
            WRITES: writes / len(latencies),
            BY_BACKENDS: 100 * by_backends / max(by_backends + by_writer, 1),
            WAITING: waiting / seconds,
            TUNE_BEFORE: bool(steps),
            KEEP_AFTER: verdict == ["keep"],
        }
        if checkpoints:
            figures[SYNC] = syncing / checkpoints
        yield self.case, self.clients, figures


def workload(options: Options) -> Workload:
    large_mb = options.pool_mb or (SMALL_POOL_MB if options.smoke else 256)
    seconds = round(options.duration or (1 if options.smoke else 3))
    settings = {**ADVISOR_ON, "track_io_timing": "on", "max_wal_size": "4GB"}

    def trial(
        load: Load, pool_mb: int = SMALL_POOL_MB, seconds: int = seconds, **more: str
    ) -> Trial:
        """The table is at least two and a half pools.  Loads on the small pool run only once."""
        scale = math.ceil(2.5 * pool_mb / MB_PER_SCALE)
        return Trial(
            partial(load.measure, scale, seconds),
            pool_mb,
            load.clients + 2,
            settings | more,
            once=load.case not in ("update", "checkpoints"),
            cases=(load.case,),
            data=Data(
                loader(scale), MB_PER_SCALE * (scale + 1), True, standby=load.case == "replay"
            ),
        )

    checkpoints = Load("checkpoints", UPDATE, clients=4, rate=250)
    # The smoke test keeps a pace.  A load that doubles its speed rightly gets a higher limit next.
    trials = [
        trial(Load("update", UPDATE, rate=100 if options.smoke else 0), large_mb),
        trial(checkpoints, large_mb, 3 * seconds, fsync="on", max_wal_size="64MB"),
        trial(Load("pgbench", "tpcb-like", clients=2)),
        trial(Load("inserts", INSERT)),
        trial(Load("replay", UPDATE, rate=100)),
        trial(Load("read-only", "select-only")),
        trial(Load("bulk", COPY)),
    ]
    on = probation(options)
    return Workload(
        f"the report's steps for the background writer, for {seconds} s",
        [
            STOCK_WITH_LIBRARY,
            *(replace(STOCK_WITH_LIBRARY, name=name) for name in ("advised", "usual")),
            *(on, replace(on, name="on-advised")),
        ],
        trials[:1] if options.smoke else trials,
        rounds=6,
    )
