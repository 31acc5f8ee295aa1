"""Reading the file that TRACE names."""

import io
import signal
import subprocess
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from bench.options import BenchError
from bench.processes import child

# These keep the harness within about 1 GB of memory.
MAX_REFERENCES = 50_000_000
MAX_PAGES = 10_000_000
MAX_LINE = 1000


@dataclass(frozen=True)
class Trace:
    """Pages are renumbered from 0 as they appear, so that the table has no gaps."""

    references: "array[int]"
    pages: int


def _request(line: str) -> range:
    if len(line.rstrip("\n")) > MAX_LINE:
        raise ValueError(f"it is longer than {MAX_LINE} characters")
    fields = line.split()[:2]
    if not fields:
        return range(0)
    if not all(field.isascii() and field.isdigit() for field in fields):
        raise ValueError(
            "expected a page, or a first page and a count, in digits with spaces between, "
            f"not {line.strip()[:40]!r}"
        )
    first, count = int(fields[0]), int(fields[1]) if fields[1:] else 1
    if not 1 <= count <= MAX_PAGES:
        raise ValueError(f"the count must be from 1 to {MAX_PAGES:,}, not {count}")
    return range(first, first + count)


def _parse(lines: Iterable[str], name: str) -> Trace:
    references = array("i")
    numbers: dict[int, int] = {}
    for number, line in enumerate(lines, 1):
        try:
            for page in _request(line):
                references.append(numbers.setdefault(page, len(numbers)))
            if len(references) > MAX_REFERENCES:
                raise ValueError(f"a trace may have at most {MAX_REFERENCES:,} references")
            if len(numbers) > MAX_PAGES:
                raise ValueError(f"a trace may have at most {MAX_PAGES:,} different pages")
        except ValueError as error:
            raise BenchError(f"line {number} of {name}: {error}") from None
    return Trace(references, len(numbers))


@cache
def read(file: Path) -> Trace:
    name = f'"{file}", named by TRACE'
    # A pipe would be empty after the check that precedes the run.
    if not file.is_file():
        raise BenchError(f"cannot read {name}: it is not a file")

    # --force passes plain text through.
    command = ["zstd", "--decompress", "--stdout", "--force", "--quiet", str(file)]
    with child(command, signal.SIGKILL, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as zstd:
        assert zstd.stdout and zstd.stderr
        with zstd.stderr, io.TextIOWrapper(zstd.stdout, "utf-8-sig", "replace") as text:
            trace = _parse(iter(partial(text.readline, MAX_LINE + 1), ""), name)
            complaint = zstd.stderr.read().decode(errors="replace").strip()
        if zstd.wait() != 0 and file.stat().st_size:
            raise BenchError(f"cannot read {name}: {complaint}")
    if not trace.references:
        raise BenchError(f"{name}, is empty")
    return trace
