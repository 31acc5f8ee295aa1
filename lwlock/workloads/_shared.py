"""What the workloads for the optional LWLock patch share; see ../README.md."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone

from bench import pgbench
from bench.contenders import STOCK
from bench.options import BenchError, Options
from bench.server import Server, Session, together

PATCHED = replace(STOCK, name="lwlock", optional_patches="lwlock-contention")
POOL_SHARE = 0.3  # of pgbench's data, so that backends meet at the buffer-mapping locks
MODULES = ("lwlock/lwlock_stress",)

# Name, percentage of shared acquisitions, steps of work under the lock and between
MIXES = [
    ("exclusive, short", 0, 100),
    ("exclusive, long", 0, 20000),
    ("80% shared, short", 80, 100),
]


def load(server: Server) -> None:
    server.rows(
        """CREATE EXTENSION lwlock_stress;
        CREATE FUNCTION loop_until(stop timestamptz, shared_percent int, work int,
                                   OUT done bigint) LANGUAGE plpgsql AS $$
        DECLARE
            count int := 1 + 1000000 / (work + 20);
        BEGIN
            done := 0;
            LOOP
                PERFORM lwlock_loop(count, shared_percent, work);
                done := done + count;
                EXIT WHEN clock_timestamp() > stop;
            END LOOP;
        END $$"""
    )


def stress_seconds(options: Options) -> float:
    return options.duration or (0.02 if options.smoke else 0.25)


def stress(sessions: Sequence[Session], shared_percent: int, work: int, seconds: float) -> float:
    """Let the sessions contend for the lock, and return acquisitions per second."""
    start = datetime.now(timezone.utc) + timedelta(milliseconds=10 + len(sessions))
    stop = start + timedelta(seconds=seconds)
    query = "SELECT loop_until(%s, %s, %s) FROM pg_sleep_until(%s)"
    done = together(sessions, lambda _, each: each.number(query, stop, shared_percent, work, start))
    rate = sum(done) / (time.time() - start.timestamp())

    if not sessions[0].number("SELECT counter = increments FROM lwlock_totals()"):
        raise BenchError("the lock did not protect its counter")
    return rate


def pgbench_jobs(options: Options, crowds: Sequence[int]) -> list[pgbench.Pgbench]:
    """The last has the most clients, and writes.  tpcb-like would queue for rows instead."""
    return [
        pgbench.Pgbench(options, script, script, clients, warm_up=1 + 4000 // clients)
        for script in ("select-only", "simple-update")
        for clients in ([options.clients] if options.clients else crowds)
    ]
