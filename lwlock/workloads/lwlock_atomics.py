"""Atomic operations on lock words, with and without the optional LWLock patch."""

import struct
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from bench import pgbench
from bench.contenders import STOCK
from bench.options import Options
from bench.results import Kind, Metric
from bench.server import Server
from bench.workload import Figures, Workload
from lwlock.workloads import _shared as lwlock

COUNTING = "../../../lwlock/count-atomics"  # from the directory of optional patches
RECORD = "7Q72x"  # that patch's LWLockCounts

ATOMICS = Metric("atomic operations per contended acquisition", Kind.TIME)
CONTENDED = Metric("contended acquisitions", Kind.NOTE)
READS = Metric("plain reads per contended acquisition", Kind.NOTE)
SLEPT = Metric("contended acquisitions that slept, %", Kind.NOTE)
SLEPT_ATOMICS = Metric("atomic operations per acquisition that slept", Kind.NOTE)
ALL_ATOMICS = Metric("all atomic operations per acquisition, with releases", Kind.NOTE)


def counts(server: Server) -> list[int]:
    """Summed over all processes, since the server started."""
    [(content,)] = server.rows("SELECT pg_read_binary_file('lwlock_counts')")
    return [sum(column) for column in zip(*struct.iter_unpack(RECORD, content), strict=True)]


def figures(server: Server, before: Sequence[int]) -> dict[Metric, float]:
    acquisitions, all_atomics, contended, atomics, reads, slept, slept_atomics = (
        now - then for now, then in zip(counts(server), before, strict=True)
    )
    ratios = {
        ATOMICS: (atomics, contended),
        CONTENDED: (contended, 1),
        READS: (reads, contended),
        SLEPT: (100 * slept, contended),
        SLEPT_ATOMICS: (slept_atomics, slept),
        ALL_ATOMICS: (all_atomics, acquisitions),
    }
    return {metric: total / count for metric, (total, count) in ratios.items() if count}


def measure(job: pgbench.Pgbench, server: Server, seed: int) -> Figures:
    before = counts(server)
    for case, clients, _ in job.measure(server, seed):
        yield f"pgbench {case}", clients, figures(server, before)

    lwlock.load(server)
    sessions = server.sessions(job.clients)
    for case, shared_percent, work in lwlock.MIXES:
        before = counts(server)
        lwlock.stress(sessions, shared_percent, work, lwlock.stress_seconds(job.options))
        yield case, job.clients, figures(server, before)


def workload(options: Options) -> Workload:
    job = lwlock.pgbench_jobs(options, [64])[-1]
    contenders = [
        replace(each, optional_patches=f"{each.optional_patches} {COUNTING}")
        for each in (STOCK, lwlock.PATCHED)
    ]
    timed = pgbench.workload(job, contenders, lwlock.POOL_SHARE)
    return replace(
        timed,
        title=f"Counting servers: {timed.title}, then one LWLock",
        trials=[replace(timed.trials[0], measure=partial(measure, job))],
        rounds=6,
        modules=lwlock.MODULES,
    )
