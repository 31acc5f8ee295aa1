"""Tables and plots from a run's CSV.  To redo them: python3 -m bench.report DIRECTORY"""

import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from tabulate import tabulate

from bench import plots
from bench.results import AT, CONFIDENCE, Kind, Results, compare, read
from bench.workload import CAVEAT_PREFIX, FORECAST_ERROR

TOP_WAITS = 4

LEGEND = f"""\
Each contender is compared with the first, in the same round.  Speeds are ratios,
so more than 1 is better, also for times.  Counts are ratios too, and less than 1
is fewer.  Percentages, such as hit rates, are differences in points.
In brackets is a {CONFIDENCE:.0%} confidence interval for the median, which takes six rounds."""

FORECAST_LEGEND = """\
The error of `reads` for each size of pool, in percent of the true or the observed
reads, whichever are more; and the row's `caveat_code`, if it has one."""


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"


def _table(headers: Sequence[str], rows: Sequence[Sequence[object]]) -> list[str]:
    return [tabulate(rows, headers, "github", disable_numparse=True)] if rows else []


def _judged(results: Results) -> list[str]:
    rows = []
    for (_, case, clients, (metric, kind)), values in results.items():
        if not kind.judged:
            continue
        baseline = next(iter(values.values()))
        for contender, rounds in values.items():
            own = rounds.values()
            spread = f"{_number(min(own))} to {_number(max(own))}"
            row: list[object] = [contender, _number(median(own)), spread]
            if rounds is baseline:
                rows.append([case, clients, metric, *row, "", ""])
            else:
                comparison = compare(kind, rounds, baseline)
                rows.append(["", "", "", *row, str(comparison), comparison.verdict])
    headers = ["Case", "Clients", "Figure", "Contender", "Median", "Range", "Relative", "Verdict"]
    return _table(headers, rows)


def _against_revisions(results: Results) -> list[str]:
    rows = []
    for (_, case, clients, (metric, kind)), values in results.items():
        for other, rounds in values.items():
            own, at, _ = other.partition(AT)
            if at and own in values and kind.judged:
                comparison = compare(kind, values[own], rounds)
                rows.append([case, clients, metric, own, other, comparison, comparison.verdict])
    headers = ["Case", "Clients", "Figure", "Contender", "Against", "Relative", "Verdict"]
    return _table(headers, rows)


def _forecasts(results: Results) -> list[str]:
    """A row for each load and contender, and a column for each pool."""
    cells: dict[tuple[str, str], dict[str, list[str]]] = {}
    for series, values in results.items():
        if series.metric.kind is not Kind.DETAIL:
            continue
        load, _, factor = series.case.rpartition(", ")
        for contender, rounds in values.items():
            cell = cells.setdefault((load, contender), {}).setdefault(factor, [])
            if series.metric == FORECAST_ERROR:
                cell.insert(0, f"{median(rounds.values()):+.1f}")
            elif series.metric.name.startswith(CAVEAT_PREFIX):
                cell.append(series.metric.name.removeprefix(CAVEAT_PREFIX))
    if not cells:
        return []

    factors = max(cells.values(), key=len)
    rows = [[*key, *(" ".join(row.get(f, [])) for f in factors)] for key, row in cells.items()]
    return [FORECAST_LEGEND, *_table(["Load", "Contender", *factors], rows)]


def _notes(results: Results) -> list[str]:
    contenders = list(dict.fromkeys(name for values in results.values() for name in values))
    rows = [
        [
            *(case, clients, metric),
            *(_number(median(values[c].values())) if c in values else "" for c in contenders),
        ]
        for (_, case, clients, (metric, kind)), values in results.items()
        if kind is Kind.NOTE
    ]
    return _table(["Case", "Clients", "Median of", *contenders], rows)


def _waits(results: Results) -> list[str]:
    # An event has no value in the rounds that never saw it, so sum and rescale.
    sums: dict[tuple[str, int, str], dict[str, float]] = {}
    for (_, case, clients, (event, kind)), values in results.items():
        if kind is Kind.WAIT:
            for contender, rounds in values.items():
                sums.setdefault((case, clients, contender), {})[event] = sum(rounds.values())
    rows = []
    for key, events in sums.items():
        top = sorted(events.items(), key=lambda item: -item[1])[:TOP_WAITS]
        total = sum(events.values())
        rows.append([*key, ", ".join(f"{event} {share / total:.1%}" for event, share in top)])
    return _table(["Case", "Clients", "Contender", "Top wait events"], rows)


def write(directory: Path) -> str:
    """Write report.md and the plots, and return the tables."""
    results = read(directory / "results.csv")
    parts = ["# Results", LEGEND]
    for name in dict.fromkeys(series.workload for series in results):
        own = {series: values for series, values in results.items() if series.workload == name}
        parts += [f"## {name}", *_judged(own), *_against_revisions(own)]
        parts += [*_forecasts(own), *_notes(own), *_waits(own)]
        parts += [f"![{file.stem}]({file.name})" for file in plots.draw(name, own, directory)]

    tables = "\n\n".join(parts)
    environment = (directory / "environment.md").read_text("utf-8")
    (directory / "report.md").write_text(f"{tables}\n\n{environment}", "utf-8")
    return tables


if __name__ == "__main__":
    print(write(Path(sys.argv[1])))
