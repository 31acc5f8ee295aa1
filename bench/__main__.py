"""Run the chosen workloads."""

import csv
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

import psycopg

from bench import environment, report, revisions, smoke
from bench.contenders import STOCK, Contender
from bench.options import TOP, BenchError, Options, parse
from bench.plan import choose
from bench.processes import deadline
from bench.results import COLUMNS, Series, csv_row
from bench.server import REPLICATION, Server, Site, build
from bench.workload import Data, Trial, Workload

BUILD_SECONDS = 3600


def say(message: str) -> None:
    print(f"==> {time.strftime('%H:%M:%S')} {message}", file=sys.stderr, flush=True)


def programs(contender: Contender, workload: Workload) -> Path:
    modules = ("bench/probe", "bench/rivals", *workload.modules)
    bindir = build(contender.stock, contender.optional_patches, modules)
    return revisions.install(contender.revision, bindir) if contender.revision else bindir


def make_site(options: Options, cleanup: ExitStack) -> Site:
    def private_directory(parent: Path | None) -> Path:
        name = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="bench-", dir=parent))
        if os.geteuid() == 0:
            shutil.chown(name, "nobody")
        return Path(name)

    # The sockets go elsewhere because the length of their paths is limited.
    options.work_dir.mkdir(parents=True, exist_ok=True)
    return Site(private_directory(options.work_dir), private_directory(None))


def load(data: Data, workload: Workload, site: Site, cluster: Path, sync: bool) -> None:
    baseline = workload.contenders[0]
    bindir = programs(baseline, workload)
    with site.start(baseline, bindir, cluster, REPLICATION if data.standby else {}) as server:
        server.rows("CREATE EXTENSION bench_probe; CREATE EXTENSION pg_prewarm")
        if data.standby:
            server.rows("CREATE EXTENSION IF NOT EXISTS clocksweep_batch")
        data.load(server)
    if data.mb and sync:
        # Or the kernel would write the data back in the middle of a trial.
        site.run(bindir / "initdb", "--sync-only", cluster)


@contextmanager
def serve(
    workload: Workload, trial: Trial, contender: Contender, site: Site, loaded: Path
) -> Iterator[Server]:
    data = workload.data_of(trial)
    bindir = programs(contender, workload)
    start = site.start_standby if data.standby else site.start
    with (
        site.copy(loaded, "copy") if data.writes else nullcontext(loaded) as cluster,
        start(contender, bindir, cluster, trial.all_settings()) as server,
    ):
        yield server


def measure(
    name: str, workload: Workload, site: Site, empty: Path, options: Options
) -> Iterator[list[object]]:
    with ExitStack() as cleanup:
        say(f"{name}: loading")
        clusters: dict[object, Path] = {}
        for number, data in enumerate(map(workload.data_of, workload.trials)):
            if data.contents not in clusters:
                with deadline(options.timeout, f"loading the data of {name}"):
                    cluster = cleanup.enter_context(site.copy(empty, f"loaded-{number}"))
                    load(data, workload, site, cluster, sync=not options.smoke)
                clusters[data.contents] = cluster

        began = time.monotonic()
        for done in range(workload.rounds):
            left = (time.monotonic() - began) / max(done, 1) * (workload.rounds - done)
            estimate = f", {left:.0f} s to go" if done else ""
            say(f"{name}: round {done + 1} of {workload.rounds}{estimate}")

            # Take turns in going first, so that drift favors nobody.
            first = done % len(workload.contenders)
            order = [*workload.contenders[first:], *workload.contenders[:first]]
            for trial in workload.trials:
                if trial.once and done:
                    continue
                loaded = clusters[workload.data_of(trial).contents]
                if trial.once and trial.cases and not trial.only:
                    say(f"{name}: case {trial.cases[-1]}")
                for contender in [trial.only] if trial.only else order:
                    with (
                        deadline(options.timeout, f"a trial of {name} on {contender.name}"),
                        serve(workload, trial, contender, site, loaded) as server,
                    ):
                        for case, clients, figures in trial.measure(server, done + 1):
                            for metric, value in figures.items():
                                series = Series(name, case, clients, metric)
                                yield csv_row(series, contender.name, done + 1, value)


def main() -> None:
    options = parse(os.environ)
    with deadline(max(options.timeout, BUILD_SECONDS), "building the servers"):
        plan = choose(options)
        for workload in plan.values():
            for contender in [*workload.contenders, *(t.only for t in workload.trials if t.only)]:
                programs(contender, workload)
        stock = programs(STOCK, next(iter(plan.values())))
        description = environment.describe(options, plan, stock)

    output = options.output or TOP / "bench-results" / time.strftime("%Y%m%d-%H%M%S")
    output.mkdir(parents=True, exist_ok=True)
    (output / "environment.md").write_text(description, "utf-8")

    began = time.monotonic()
    with ExitStack() as cleanup:
        site = make_site(options, cleanup)
        empty = site.directory / "empty"
        with deadline(options.timeout, "initdb"):
            site.run(
                stock / "initdb", "-NU", "bench", "-A", "trust", "--no-locale", "-E", "UTF8", empty
            )

        # Written line by line, so that an interrupted run leaves what it had.
        file = cleanup.enter_context((output / "results.csv").open("w", 1, "utf-8"))
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for name, workload in plan.items():
            writer.writerows(measure(name, workload, site, empty, options))

    print(report.write(output))
    say(f"Measured for {time.monotonic() - began:.0f} s; tables, plots and CSV are in {output}")
    if options.smoke:
        smoke.check(options, plan, output)
        say("The smoke test passed; its timings mean nothing")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except (BenchError, psycopg.Error, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("interrupted")
