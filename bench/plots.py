"""SVG plots of one workload's results."""

from pathlib import Path
from statistics import median
from typing import Any

import matplotlib  # type: ignore[import-untyped]
from matplotlib.figure import Figure  # type: ignore[import-untyped]
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator  # type: ignore[import-untyped]

from bench.results import Kind, Metric, Results, Values, compare
from bench.workload import FORECAST, READS, SLOWEST_QUERY, TRUE_READS, WORST_SEARCH

# Keep text as text, and the files the same for the same data.
matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "bench", "font.size": 9})

# Okabe and Ito's palette, which survives color blindness
STYLES = {
    "stock": {"color": "#000000", "marker": "o"},
    "ours": {"color": "#0072b2", "marker": "D"},
    "ours-1": {"color": "#56b4e9", "marker": "d"},
    "unbounded": {"color": "#cc79a7", "marker": "X"},
    "posted": {"color": "#e69f00", "marker": "s"},
    "posted-drop": {"color": "#d55e00", "marker": "v"},
    "partitioned": {"color": "#009e73", "marker": "^"},
}
STYLES["on"] = STYLES["posted"]


def _style(contender: str, index: int) -> dict[str, str]:
    return STYLES.get(contender, {"color": f"C{(index + 3) % 10}", "marker": "P"})


def _save(figure: Any, file: Path, key: str) -> Path:
    labelled = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if labelled:
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
        figure.legend(labelled.values(), labelled, ncol=7, title=key, **place)
    figure.savefig(file, bbox_inches="tight", metadata={"Date": None, "Creator": None})
    return file


def _relative_panel(axes: Any, metric: Metric, results: Results) -> None:
    """Every round as a dot, and the median as a marker."""
    baseline = next(iter(next(iter(results.values()))))
    for row, values in enumerate(results.values()):
        for index, contender in enumerate(list(values)[1:], 1):
            comparison = compare(metric.kind, values[contender], values[baseline])
            y = row - 0.5 + index / len(values)
            style = _style(contender, index)
            dots = comparison.pairs
            axes.plot(dots, [y] * len(dots), ".", color=style["color"], alpha=0.35)
            axes.plot(comparison.median, y, linestyle="", label=contender, **style)
        axes.axhline(row + 0.5, color="0.85", linewidth=0.5)

    labels = [f"{s.case}, {s.clients} client{'s' * (s.clients > 1)}" for s in results]
    axes.set_yticks(range(len(results)), labels)
    axes.set_ylim(len(results) - 0.5, -0.5)
    axes.grid(axis="x", color="0.92")
    axes.set_title(metric.name, loc="left")
    if metric.kind is Kind.PERCENT:
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_xlabel(f"points above {baseline}")
        # Half a point matters, but some contenders are dozens away.
        axes.set_xscale("symlog", linthresh=1)
        low, high = axes.get_xlim()
        axes.set_xticks([x for x in (-50, -20, -10, -5, -2, -1, -0.5, 0, 0.5, 1, 2, 5, 10, 20)])
        axes.set_xlim(min(low * 1.3, -1), max(high, 1))
    else:
        axes.axvline(1, color="black", linewidth=0.8)
        what, better = ("count", "left") if metric.kind is Kind.COUNT else ("speed", "right")
        axes.set_xlabel(f"{what} relative to {baseline} ({better} is better)")
        low, high = axes.get_xlim()
        if high > 3:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5, 7)))
            axes.xaxis.set_minor_locator(NullLocator())
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:g}"))


def _curves(axes: Any, places: list[int], points: list[Values]) -> None:
    """Medians, with bars from least to most."""
    for index, contender in enumerate(points[0]):
        rounds = [values[contender].values() for values in points]
        style = _style(contender, index)
        axes.plot(places, [median(each) for each in rounds], label=contender, **style)
        axes.vlines(places, list(map(min, rounds)), list(map(max, rounds)), style["color"])
    axes.set_xscale("log", base=2)
    axes.grid(color="0.92")


def _scaling_panel(axes: Any, results: Results) -> None:
    clients = [series.clients for series in results]
    _curves(axes, clients, list(results.values()))
    axes.set_xticks(clients, map(str, clients))
    axes.set(title=next(iter(results)).case, xlabel="clients")


def _by_pool(results: Results, file: Path) -> Path:
    """Times against the size of the pool, which is each case's name."""
    figure = Figure((8, 3.2), layout="constrained")
    grid = figure.subplots(1, 2, sharey=True)
    for axes, metric in zip(grid, (SLOWEST_QUERY, WORST_SEARCH), strict=True):
        panel = {s.case: values for s, values in results.items() if s.metric == metric}
        sizes = [int(case[:-3]) * (1024 if case.endswith("GB") else 1) for case in panel]
        _curves(axes, sizes, list(panel.values()))
        axes.set_xticks(sizes, list(panel))
        axes.set(title=metric.name.removesuffix(", ms"), xlabel="shared_buffers", yscale="log")
        axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: f"{y:g}"))
        axes.tick_params(which="minor", labelleft=False)
    grid[0].set_ylabel("milliseconds (lower is better)")
    return _save(figure, file, "after a hot spell: medians and ranges")


def _by_factor(results: Results, metric: Metric, load: str, contender: str) -> dict[float, float]:
    """Thousands of pages, for each size of pool."""
    return {
        float(factor.removesuffix("x")): median(values[contender].values()) / 1000
        for series, values in results.items()
        for name, _, factor in [series.case.rpartition(", ")]
        if (series.metric, name) == (metric, load) and contender in values
    }


def _forecasts(results: Results, file: Path) -> Path:
    """A panel for each load that ran with other pools, or failing that, for each load."""
    truths = {s.case.rpartition(", ")[0]: v for s, v in results.items() if s.metric == TRUE_READS}
    cases = {series.case for series in results}
    loads = [load for load in truths if f"{load}, 2x" in cases] or [*truths]
    columns = min(len(loads), 4)
    rows = -(-len(loads) // columns)
    figure = Figure((8, 2.2 * rows), layout="constrained")
    for number, load in enumerate(loads, 1):
        axes = figure.add_subplot(rows, columns, number)
        contenders = list(truths[load])
        true = _by_factor(results, TRUE_READS, load, contenders[0])
        axes.axvline(1, color="0.8", linewidth=0.8)
        axes.plot(true.keys(), true.values(), color="0.5", label="true, after a restart")
        for index, contender in enumerate(contenders):
            points = _by_factor(results, FORECAST, load, contender)
            style = {**_style(contender, index), "linestyle": "", "fillstyle": "none"}
            axes.plot(points.keys(), points.values(), label=f"forecast: {contender}", **style)
        axes.set_xscale("log", base=2)
        axes.set_xticks([0.5, 1, 2, 4], ["0.5", "1", "2", "4"])
        axes.set(title=load, xlabel="size_factor")
        axes.update_datalim([(1, 0)])
        axes.autoscale_view()
    figure.supylabel("thousand pages read", fontsize=9)
    return _save(figure, file, "")


def _reads(results: Results, file: Path) -> Path:
    """A bar for each load, from the one that gains most to the one that loses most."""
    bars = sorted(
        (100 * (compare(Kind.COUNT, values["on"], values["stock"]).median - 1), series.case)
        for series, values in results.items()
        if series.metric == READS and "on" in values
    )
    figure = Figure((8, 0.8 + 0.24 * len(bars)), layout="constrained")
    axes = figure.subplots()
    for change, load in bars:
        color = STYLES["posted-drop" if change > 0 else "ours"]["color"]
        label = f"{change:+.1f}" if round(change, 1) else "0"
        axes.bar_label(axes.barh(load, change, color=color), [label], padding=2, fontsize=8)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.use_sticky_edges = False
    axes.margins(x=0.1, y=0.02)
    axes.set_xlabel("pages read with probation, % more than stock (left is better)")
    return _save(figure, file, "")


def draw(name: str, results: Results, directory: Path) -> list[Path]:
    metrics = {series.metric for series in results}
    if SLOWEST_QUERY in metrics:
        return [_by_pool(results, directory / f"{name}.svg")]
    if TRUE_READS in metrics:
        return [_forecasts(results, directory / f"{name}.svg")]
    if READS in metrics:
        return [_reads(results, directory / f"{name}.svg")]

    by_metric: dict[Metric, Results] = {}
    by_case: dict[tuple[str, Metric], Results] = {}
    for series, values in results.items():
        if series.metric.kind.judged and len(values) > 1:
            by_metric.setdefault(series.metric, {})[series] = values
            if series.metric.kind is Kind.RATE:
                by_case.setdefault((series.case, series.metric), {})[series] = values

    files = []
    if by_metric:
        heights = [0.13 * sum(map(len, panel.values())) for panel in by_metric.values()]
        figure = Figure((8, sum(heights) + 0.8 * len(heights)), layout="constrained")
        grid = figure.subplots(len(heights), squeeze=False, height_ratios=heights)
        for axes, (metric, panel) in zip(grid.flat, by_metric.items(), strict=True):
            _relative_panel(axes, metric, panel)
        files.append(_save(figure, directory / f"{name}.svg", "medians; each dot is a round"))

    if curves := [panel for panel in by_case.values() if len(panel) > 1]:
        columns = min(len(curves), 3)
        rows = -(-len(curves) // columns)
        figure = Figure((8, 2.6 * rows), layout="constrained")
        for number, panel in enumerate(curves, 1):
            axes = figure.add_subplot(rows, columns, number)
            _scaling_panel(axes, panel)
            axes.set_ylim(bottom=0)
        figure.supylabel(next(iter(curves[0])).metric.name, fontsize=9)
        files.append(_save(figure, directory / f"{name}-scaling.svg", "medians and ranges"))
    return files
