"""The forecast, against what the same load reads after a restart with each pool.

The restarted servers have no advisor.  So the one with today's pool also shows
what the worker's writes do to the hit rate.
"""

from functools import partial

from bench.contenders import ADVISOR_ON, STOCK, STOCK_WITH_LIBRARY, Contender, ours, probation
from bench.driver import Driver
from bench.loads import Load, judged, patterns
from bench.options import Options
from bench.results import Kind, Metric
from bench.truth import Truth
from bench.workload import (
    FORECAST,
    FORECAST_ERROR,
    PROBATION_ERROR,
    TRUE_READS,
    Figures,
    Trial,
    Workload,
    caveat,
)

LARGEST_ERROR = Metric("largest error, %", Kind.NOTE)
CONFIDENT_ERROR = Metric("largest error without a caveat, %", Kind.NOTE)
CONFIDENT_PAGES = Metric("largest error without a caveat, pages", Kind.NOTE)
CAVEATS = Metric("rows with a caveat", Kind.NOTE)
READS = Metric("reads in the server's statistics", Kind.NOTE)
OBSERVED_ERROR = Metric("error of observed_reads, %", Kind.NOTE)
HIT_RATE_CHANGE = Metric("hit rate with the worker less without, points", Kind.NOTE)
WITH_PROBATION = Metric("reads_with_probation", Kind.NOTE)
TRUE_WITH_PROBATION = Metric("reads with probation, true", Kind.NOTE)

FACTORS = [0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4]
SMOKE_FACTORS = [0.5, 1, 2]

# Of the loads that judge probation, only these are tried with other pools than their own.
STEADY = ["trace", "uniform", "zipf", "loop", "read_only", "read_write"]

RESET = "SELECT clocksweep_batch_reset_advice()"
QUERY = """SELECT size_factor::float8, reads, reads_with_probation, observed_reads, caveat_code
    FROM clocksweep_batch_forecast WHERE size_factor = ANY(%s::numeric[]) ORDER BY 1"""


def error(value: float, true: float, scale: float) -> float:
    """In percent of scale.  Where nothing was read, that counts as one page."""
    return 100 * (value - true) / max(scale, 1)


def compare(truth: Truth, on: Contender, driver: Driver) -> Figures:
    load, server, factors = truth.load, driver.server, truth.factors()
    read_forecast = partial(server.rows, QUERY, factors)

    # Read the catalogs now.
    server.rows(RESET)
    read_forecast()

    load.warm_up(driver)
    before = driver.counts_for_advisor()
    server.rows(RESET)
    load.measured(driver)
    counts = driver.counts_for_advisor().since(before)
    rows = read_forecast()

    errors = []
    for factor, reads, _, _, code in rows:
        true = truth.counts(factor).reads
        row: dict[Metric, float] = {TRUE_READS: true}
        if reads is not None:
            row[FORECAST] = reads
            row[FORECAST_ERROR] = error(reads, true, max(true, counts.reads))
            errors.append((abs(row[FORECAST_ERROR]), abs(reads - true), code))
        if code:
            row[caveat(code)] = 1
        yield f"{load.name}, {factor:g}x", load.clients, row

    _, _, with_probation, observed, _ = rows[factors.index(1)]
    without_worker = truth.counts(1, on if server.contender == on else STOCK)
    figures = {
        LARGEST_ERROR: max((size for size, _, _ in errors), default=None),
        CONFIDENT_ERROR: max((size for size, _, code in errors if not code), default=None),
        CONFIDENT_PAGES: max((pages for _, pages, code in errors if not code), default=None),
        CAVEATS: sum(code is not None for *_, code in rows),
        READS: counts.reads,
        OBSERVED_ERROR: error(observed, counts.reads, counts.reads),
        HIT_RATE_CHANGE: error(without_worker.reads, counts.reads, counts.hits + counts.reads),
    }
    if with_probation is not None:
        true = truth.counts(1, on).reads
        figures |= {WITH_PROBATION: with_probation, TRUE_WITH_PROBATION: true}
        figures[PROBATION_ERROR] = error(with_probation, true, true)
    yield load.name, load.clients, {m: v for m, v in figures.items() if v is not None}


def trials_of(
    load: Load, groups: tuple[str, ...], factors: list[float], on: Contender
) -> list[Trial]:
    """The group "probation" needs the truth for today's pool only."""
    truth = Truth(load)
    resized = tuple(group for group in groups if group != "probation")
    return [
        *(truth.trial(factor, resized) for factor in factors if resized and factor != 1),
        *(truth.trial(1, groups, contender) for contender in (STOCK, on)),
        load.trial(partial(compare, truth, on), groups, ADVISOR_ON),
    ]


def workload(options: Options) -> Workload:
    loads: list[tuple[Load, tuple[str, ...]]]
    if options.smoke:
        loads = [(patterns.synthetic(8, "uniform")[0], ("steady",))]
    else:
        more = patterns.synthetic(judged.pool_size(options), "moving", "stream", "fits")
        loads = [
            (load, ("probation", "steady") if case in STEADY else ("probation",))
            for case, load in judged.loads(options).items()
        ]
        loads += [(load, ("steady",)) for load in more]

    on = probation(options)
    factors = SMOKE_FACTORS if options.smoke else FACTORS
    trials = [trial for load, groups in loads for trial in trials_of(load, groups, factors, on)]
    return Workload(
        "The forecast for each load, and the same load after a restart with each pool",
        [STOCK_WITH_LIBRARY, *([] if options.smoke else [ours(options.batch_size)]), on],
        trials,
        rounds=1,
    )
