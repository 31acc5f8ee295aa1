"""Raw results, their CSV form, and paired comparisons between contenders."""

import csv
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from statistics import median
from typing import NamedTuple

CONFIDENCE = 0.95

# Joins a contender's name to the git revision that its extension was built from
AT = "@"


class Kind(Enum):
    RATE = "rate"  # more is better; compared as a ratio
    TIME = "time"  # less is better; compared as a ratio of speeds
    PERCENT = "percent"  # more is better; compared in points
    COUNT = "count"  # less is better; compared as a ratio of counts
    NOTE = "note"  # shown, but not judged
    WAIT = "wait"  # percentage of samples; the largest are shown
    DETAIL = "detail"  # for a table or a plot of its own

    @property
    def judged(self) -> bool:
        return self not in (Kind.NOTE, Kind.WAIT, Kind.DETAIL)


class Metric(NamedTuple):
    name: str
    kind: Kind


class Series(NamedTuple):
    workload: str
    case: str
    clients: int
    metric: Metric


# For each series and contender, the value in each round.  The first contender
# is the baseline.
Values = dict[str, dict[int, float]]
Results = dict[Series, Values]

COLUMNS = ["workload", "case", "clients", "metric", "kind", "contender", "round", "value"]


def csv_row(series: Series, contender: str, round_number: int, value: float) -> list[object]:
    workload, case, clients, (metric, kind) = series
    return [workload, case, clients, metric, kind.value, contender, round_number, f"{value:.6g}"]


def read(file: Path) -> Results:
    results: Results = {}
    with file.open(newline="", encoding="utf-8") as lines:
        for row in csv.DictReader(lines):
            metric = Metric(row["metric"], Kind(row["kind"]))
            series = Series(row["workload"], row["case"], int(row["clients"]), metric)
            rounds = results.setdefault(series, {}).setdefault(row["contender"], {})
            rounds[int(row["round"])] = float(row["value"])
    return results


def median_interval(values: Iterable[float]) -> tuple[float, float] | None:
    """A confidence interval for the median, or None for under six values.

    This inverts the sign test, so it assumes no distribution: timings on a
    shared machine are far from normal.
    """
    ordered = sorted(values)
    count = len(ordered)
    interval = None
    tail = 0
    for outside in range(count // 2):
        tail += math.comb(count, outside)
        if 2 * tail / 2**count > 1 - CONFIDENCE:
            break
        interval = ordered[outside], ordered[-1 - outside]
    return interval


@dataclass(frozen=True)
class Comparison:
    """One contender against another, round by round.  Higher is better, except for counts."""

    kind: Kind
    pairs: Sequence[float]

    @property
    def median(self) -> float:
        return median(self.pairs)

    @property
    def even(self) -> float:
        return 0 if self.kind is Kind.PERCENT else 1

    @property
    def verdict(self) -> str:
        interval = median_interval(self.pairs)
        if interval is None:
            return "too few rounds to tell"
        words = ("faster", "slower") if self.kind in (Kind.RATE, Kind.TIME) else ("higher", "lower")
        if interval[0] > self.even:
            return words[0]
        return words[1] if interval[1] < self.even else "no detectable difference"

    def __str__(self) -> str:
        form = {Kind.PERCENT: "{:+.2f}", Kind.COUNT: "{:.3f}"}.get(self.kind, "{:.2f}")
        interval = median_interval(self.pairs)
        spread = f" ({form} to {form})".format(*interval) if interval else ""
        return form.format(self.median) + spread


def compare(kind: Kind, own: dict[int, float], other: dict[int, float]) -> Comparison:
    pairs = [(own[number], other[number]) for number in own if number in other]
    if kind is Kind.PERCENT:
        return Comparison(kind, [a - b for a, b in pairs])
    if kind is Kind.COUNT:
        return Comparison(kind, [a / b if b else math.inf if a else 1 for a, b in pairs])
    return Comparison(kind, [a / b if kind is Kind.RATE else b / a for a, b in pairs])
