"""The project's performance targets, set against a run's results."""

from collections.abc import Iterator

from bench.results import Kind, Results, Series, compare, median_interval

HEADERS = ["Workload", "Case", "Clients", "Comparison", "Target", "Measured", "Outcome"]

# Ticks per allocation, backends, contender, whom against, least relative speed
SEARCH = [
    ("1 tick", 2, "ours", "stock", 6.5),
    ("6 ticks", 2, "ours", "stock", 6.5),
    ("1 tick", 2, "ours", "posted", 2.5),
    ("1 tick", 2, "ours", "partitioned", 1.0),
    ("1 tick", 1, "ours", "stock", 1.0),
    ("6 ticks", 1, "ours", "stock", 1.5),
    ("worst", 1, "ours", "stock", 1.5),
    ("1 tick", 1, "ours-1", "stock", 0.9),
    ("6 ticks", 1, "ours-1", "stock", 0.9),
]
HIT_RATE_POINTS = -0.5


def _targets(series: Series) -> Iterator[tuple[str, str, float | None]]:
    """None stands for "no detectable loss"."""
    kind = series.metric.kind
    if kind is Kind.PERCENT:
        yield "ours", "stock", HIT_RATE_POINTS
    elif series.workload == "search" and kind in (Kind.RATE, Kind.TIME):
        for case, backends, contender, other, least in SEARCH:
            if series.case.endswith(case) and series.clients == backends:
                yield contender, other, least
    elif kind is Kind.RATE:
        yield "ours", "stock", None


def assess(results: Results) -> list[list[object]]:
    rows: list[list[object]] = []
    for series, values in results.items():
        for contender, other, least in _targets(series):
            if contender not in values or other not in values:
                continue
            comparison = compare(series.metric.kind, values[contender], values[other])
            interval = median_interval(comparison.pairs)
            if interval is None:
                outcome = comparison.verdict
            elif interval[1] < (comparison.even if least is None else least):
                outcome = "missed"
            elif least is None or interval[0] >= least:
                outcome = "met"
            else:
                outcome = f"median {'meets' if comparison.median >= least else 'misses'}, in doubt"

            unit = " points of hit rate" if comparison.kind is Kind.PERCENT else ""
            target = "no detectable loss" if least is None else f"{least}{unit}"
            rows.append([*series[:3], f"{contender} to {other}", target, str(comparison), outcome])
    return rows
