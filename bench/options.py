"""The variables of "make bench", which arrive in the environment."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

TOP = Path(__file__).resolve().parent.parent
CPUS = sorted(os.sched_getaffinity(0))


class BenchError(Exception):
    """A failure that its message explains without a traceback."""


@dataclass(frozen=True)
class Options:
    """None, or an empty list, leaves the choice to the workload."""

    workloads: list[str]
    contenders: list[str]
    cases: list[str]
    revisions: list[str]
    rounds: int | None
    duration: float | None
    clients: int | None
    scale: int | None
    pool_mb: int | None
    given_batch_size: int | None
    script: str | None  # the file's text
    setup: str | None  # likewise
    trace: Path | None
    perf_event: str
    smoke: bool
    work_dir: Path
    output: Path | None
    timeout: int  # seconds for any one step, such as a server's whole life

    @property
    def batch_size(self) -> int:
        return 64 if self.given_batch_size is None else self.given_batch_size


def parse(env: Mapping[str, str]) -> Options:
    def names(variable: str) -> list[str]:
        return list(dict.fromkeys(env.get(variable, "").replace(",", " ").split()))

    def number(variable: str, lowest: float, highest: float) -> float | None:
        if not env.get(variable):
            return None
        try:
            value = float(env[variable])
        except ValueError:
            value = math.nan
        if not lowest <= value <= highest:
            raise BenchError(
                f'{variable} must be a number from {lowest} to {highest}, not "{env[variable]}"'
            )
        return value

    def integer(variable: str, lowest: int, highest: int) -> int | None:
        value = number(variable, lowest, highest)
        if value is not None and not value.is_integer():
            raise BenchError(f'{variable} must be a whole number, not "{env[variable]}"')
        return None if value is None else int(value)

    def path(variable: str) -> Path | None:
        return Path(os.path.expanduser(env[variable])).absolute() if env.get(variable) else None

    def text(variable: str) -> str | None:
        file = path(variable)
        if file is None:
            return None
        try:
            content = file.read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
            raise BenchError(f'cannot read "{file}", named by {variable}: {reason}') from None
        if not content.strip():
            raise BenchError(f'"{file}", named by {variable}, is empty')
        return content

    duration = number("DURATION", 0.01, 86400)
    return Options(
        workloads=names("WORKLOAD"),
        contenders=names("CONTENDERS"),
        cases=names("CASE"),
        revisions=names("AGAINST"),
        rounds=integer("ROUNDS", 1, 1000),
        duration=duration,
        clients=integer("CLIENTS", 1, 10000),
        scale=integer("SCALE", 1, 1000000),
        pool_mb=integer("POOL_MB", 1, 8000000),
        given_batch_size=integer("BATCH_SIZE", 0, 1024),
        script=text("SCRIPT"),
        setup=text("SETUP"),
        trace=path("TRACE"),
        perf_event=env.get("PERF_EVENT") or "cache-misses",
        smoke=bool(integer("SMOKE", 0, 1)),
        work_dir=path("BENCH_DIR") or TOP,
        output=path("OUTPUT"),
        timeout=integer("BENCH_TIMEOUT", 1, 10**8) or 1800 + int(100 * (duration or 0)),
    )
