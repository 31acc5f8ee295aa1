"""The extension as other git revisions have it, for AGAINST."""

import shutil
from functools import cache
from pathlib import Path

from bench.options import TOP, BenchError
from bench.processes import run


@cache
def commit(revision: str) -> str:
    try:
        wanted = f"{revision}^{{commit}}"
        return run("git", "-C", TOP, "rev-parse", "--verify", "--end-of-options", wanted).strip()
    except (BenchError, FileNotFoundError):
        raise BenchError(f'AGAINST names "{revision}", which is no commit of "{TOP}"') from None


@cache
def install(revision: str, bindir: Path) -> Path:
    """Copy the installation that has bindir, with the revision's extension in place of ours.

    The server and the benchmarks' modules stay the checkout's, so that only the
    extension differs.  Returns the directory of the copy's programs.
    """
    installation = bindir.parent
    directory = installation.parent / "revisions" / commit(revision)
    copy, source = directory / installation.name, directory / "source"
    source.mkdir(parents=True, exist_ok=True)
    shutil.rmtree(copy, ignore_errors=True)
    run("cp", "-al", installation, copy)
    for file in [*copy.rglob("clocksweep_batch*")]:
        file.unlink()

    # The files get the commit's time, so a second run compiles nothing.
    archive = directory / "source.tar"
    run("git", "-C", TOP, "archive", "--output", archive, commit(revision))
    run("tar", "-xf", archive, "-C", source, "--no-same-owner", "--no-same-permissions")
    run("make", "-C", source, "install", f"PG_CONFIG={copy}/bin/pg_config")
    return copy / "bin"
