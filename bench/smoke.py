"""What the results of "make bench SMOKE=1" must show, however busy the machine."""

from pathlib import Path
from xml.etree import ElementTree

from bench.options import BenchError
from bench.results import Kind, Metric, read
from bench.workload import HIT_RATE, SHARED_WRITES, Workload

# Workload, case, metric: the range that each contender's figure must lie in
EXPECTED: dict[tuple[str, str, Metric], dict[str, tuple[float, float]]] = {
    ("search", "128 MB, 6 ticks", SHARED_WRITES): {
        "stock": (6.5, 7.5),
        "ours": (0.08, 0.2),
        "ours-1": (5.5, 6.5),
        "posted": (1.08, 1.11),
        "partitioned": (6.5, 7.5),
    },
    # A working sweep hits a third of the time, with room for a third of the pages.
    ("quality", "uniform", HIT_RATE): dict.fromkeys(
        ["stock", "ours", "posted", "partitioned"], (28, 36)
    ),
    # Dropping a batch at each commit makes every miss claim a new one.
    ("quality", "uniform", SHARED_WRITES): {"posted": (1, 1.1), "posted-drop": (1.95, 2.2)},
}


def check(plan: dict[str, Workload], directory: Path) -> None:
    results = read(directory / "results.csv")
    for name, workload in plan.items():
        judged = [
            values
            for series, values in results.items()
            if series.workload == name and series.metric.kind not in (Kind.NOTE, Kind.WAIT)
        ]
        names = [contender.name for contender in workload.contenders]
        if not judged or any(list(values) != names for values in judged):
            raise BenchError(f"smoke test: {name} lacks results")
        if len(names) > 1:
            ElementTree.parse(directory / f"{name}.svg")

    for (name, case, metric), ranges in EXPECTED.items():
        if name not in plan:
            continue
        found = [
            v for s, v in results.items() if (s.workload, s.case, s.metric) == (name, case, metric)
        ]
        if not found:
            raise BenchError(f'smoke test: {name} has no {metric.name} for "{case}"')
        for values in found:
            for contender in ranges.keys() & values.keys():
                (low, high), value = ranges[contender], values[contender][1]
                if not low <= value <= high:
                    raise BenchError(
                        f'smoke test: {metric.name} of {contender} in "{case}" is {value}, '
                        f"not between {low} and {high}"
                    )
