"""Choose the workloads, and refuse a run that this machine cannot finish."""

import importlib
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

from bench import revisions
from bench.contenders import at_revision
from bench.options import TOP, BenchError, Options, parse
from bench.processes import deadline
from bench.workload import Workload

# Any other module in a directory */workloads/ runs only when WORKLOAD names it.
DEFAULT = [
    *("search", "read_only", "read_write", "prewarm", "direct_io", "quality", "cold_start"),
    *("hot_spell", "writer", "writer_advice", "advisor_cost", "search_advisor"),
    *("forecast", "probation", "mapping"),
]

TRACED = ["trace", "forecast", "probation", "model"]

# AGAINST enters these contenders again, as built from each other revision.
COMPARED_WITH_REVISIONS = ("ours", "ours-1")

MB = 1024 * 1024
SESSION_MB = 5  # private memory of a backend
CLUSTER_MB = 200  # empty clusters and their first WAL


def chosen_workloads(options: Options) -> list[str]:
    """Those that the user asked for, by name or by giving them a file."""
    own = [name for name, file in (("script", options.script), ("trace", options.trace)) if file]
    return options.workloads or own


def choose(options: Options) -> dict[str, Workload]:
    known = {file.stem: file.parts[-3] for file in sorted(TOP.glob("*/workloads/[!_]*.py"))}
    names = chosen_workloads(options) or DEFAULT
    if options.smoke and names is DEFAULT:
        names = [*DEFAULT, "script", "trace"]
        options = replace(
            options,
            script=(TOP / "bench/example.pgbench").read_text("utf-8"),
            trace=TOP / "bench/example.trace",
        )
    if options.smoke and options.cases:
        raise BenchError("SMOKE has its own cases; leave CASE out")
    if options.trace and not set(TRACED) & set(names):
        raise BenchError(f"TRACE is for the workloads {', '.join(TRACED)}")
    if (options.script or options.setup) and "script" not in names:
        raise BenchError("SCRIPT and SETUP are for WORKLOAD=script, which needs SCRIPT")

    plan = {}
    for name in names:
        if name not in known:
            raise BenchError(f'there is no workload "{name}"; choose from {", ".join(known)}')
        workload = importlib.import_module(f"{known[name]}.workloads.{name}").workload(options)
        plan[name] = replace(
            workload, rounds=options.rounds or (1 if options.smoke else workload.rounds)
        )

    entered = {each.name for workload in plan.values() for each in workload.contenders}
    _check_choice("contender", options.contenders, entered)
    cases = {case for each in plan.values() for trial in each.trials for case in trial.cases}
    _check_choice("case", options.cases, cases)

    plan = {name: _narrow(workload, options) for name, workload in plan.items()}
    plan = {name: workload for name, workload in plan.items() if workload.trials}
    return _add_revisions(plan, options.revisions)


def _check_choice(what: str, chosen: list[str], known: set[str]) -> None:
    for name in chosen:
        if name not in known:
            hint = (
                f"choose from {', '.join(sorted(known))}" if known else "these workloads have none"
            )
            raise BenchError(f'there is no {what} "{name}"; {hint}')


def _narrow(workload: Workload, options: Options) -> Workload:
    baseline, *others = workload.contenders
    names, cases = options.contenders, set(options.cases)
    trials = [trial for trial in workload.trials if not cases or cases & set(trial.cases)]
    return replace(
        workload,
        rounds=1 if all(trial.once for trial in trials) else workload.rounds,
        contenders=[baseline, *(c for c in others if not names or c.name in names)],
        trials=trials,
    )


def _add_revisions(plan: dict[str, Workload], names: list[str]) -> dict[str, Workload]:
    for name in names:
        revisions.commit(name)

    extended = {}
    for key, workload in plan.items():
        compared = [each for each in workload.contenders if each.name in COMPARED_WITH_REVISIONS]
        added = [at_revision(each, name) for name in names for each in compared]
        extended[key] = replace(workload, contenders=[*workload.contenders, *added])
    if names and extended == plan:
        raise BenchError(
            f"AGAINST needs a workload with the contender {' or '.join(COMPARED_WITH_REVISIONS)}"
        )
    return extended


def _existing_parent(directory: Path, variable: str) -> Path:
    parent = next(path for path in (directory, *directory.parents) if os.path.exists(path))
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise BenchError(f'cannot write to "{directory}"; set {variable} to another directory')
    return parent


def _free_memory_mb() -> int:
    """Reserved huge pages count, since the pool can use them."""
    info = dict(line.split()[:2] for line in Path("/proc/meminfo").read_text().splitlines())
    huge = int(info.get("HugePages_Free:", 0)) * int(info.get("Hugepagesize:", 0))
    free = (int(info["MemAvailable:"]) + huge) // 1024

    # In a container, those are the host's figures.
    limit = Path("/sys/fs/cgroup/memory.max")
    if limit.exists() and (text := limit.read_text().strip()).isdigit():
        return min(free, int(text) // MB)
    return free


def check_resources(plan: dict[str, Workload], options: Options) -> None:
    _existing_parent(options.output or TOP / "bench-results", "OUTPUT")
    if options.output and (options.output / "results.csv").exists():
        raise BenchError(f'"{options.output}" already holds results; set OUTPUT to a new directory')
    free_disk = shutil.disk_usage(_existing_parent(options.work_dir, "BENCH_DIR")).free // MB
    free_memory = _free_memory_mb()

    for name, workload in plan.items():
        clusters = {workload.data_of(trial) for trial in workload.trials}
        copies = [(data.mb + workload.wal_mb) * data.writes for data in clusters]
        disk = CLUSTER_MB + sum(data.mb for data in clusters if not data.sparse) + max(copies)
        if disk > free_disk:
            raise BenchError(
                f'workload {name} needs {disk} MB of disk, but "{options.work_dir}" has '
                f"{free_disk} MB free; set BENCH_DIR to another directory, or lower SCALE"
            )
        # The data must fit the kernel's cache too, or we would time the disk.
        memory = max(
            trial.pool_mb
            + trial.clients * SESSION_MB
            + (0 if "debug_io_direct" in trial.settings else workload.data_of(trial).mb)
            for trial in workload.trials
        )
        if memory > free_memory:
            raise BenchError(
                f"workload {name} needs {memory} MB of memory, but {free_memory} MB is "
                "available; lower POOL_MB or SCALE, or choose others with WORKLOAD"
            )


if __name__ == "__main__":
    try:
        given = parse(os.environ)
        with deadline(given.timeout, "checking the run"):
            check_resources(choose(given), given)
    except BenchError as error:
        sys.exit(f"error: {error}")
