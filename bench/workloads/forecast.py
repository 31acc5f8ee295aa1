"""The forecast, against what the same load reads after a restart with each pool.

The restarted servers have no advisor.  So the one with today's pool also shows
what the worker's writes do to the hit rate.
"""

from collections.abc import Callable
from functools import partial

from bench.contenders import ADVISOR_ON, STOCK, STOCK_WITH_LIBRARY, Contender, ours, probation
from bench.driver import Driver
from bench.loads import Load, patterns, situations, transactions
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

FACTORS = [0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4]
SMOKE_FACTORS = [0.5, 1, 2]
STEADY = "steady"

SITUATIONS: list[Callable[..., Load]] = [
    situations.ring_scans,
    situations.resident_scans,
    situations.log_and_queue,
    situations.replayed_images,
    situations.late_worker,
    situations.rare_looks,
    situations.paused_worker,
    situations.dropped_database,
    situations.learning,
]

RESET = "SELECT clocksweep_batch_reset_advice()"
QUERY = """SELECT size_factor::float8, reads, reads_with_probation, observed_reads, caveat_code
    FROM clocksweep_batch_forecast WHERE size_factor = ANY(%s::numeric[]) ORDER BY 1"""


def error(value: float, true: float, scale: float) -> float:
    """In percent of scale.  Where nothing was read, that counts as one page."""
    return 100 * (value - true) / max(scale, 1)


def compare(truth: Truth, factors: list[float], on: Contender, driver: Driver) -> Figures:
    load, server = truth.load, driver.server
    read_forecast = partial(server.rows, QUERY, [float(factor) for factor in factors])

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
    if truth.group == STEADY and with_probation is not None:
        figures[PROBATION_ERROR] = error(with_probation, truth.counts(1, on).reads, counts.reads)
    yield load.name, load.clients, {m: v for m, v in figures.items() if v is not None}


def steady_loads(options: Options) -> list[Load]:
    pool_mb = options.pool_mb or 128

    # Transactions are slow, so they get a smaller pool, and data of seven times that.
    small_mb = options.pool_mb or 32
    sizes = small_mb, options.scale or max(small_mb * 15 // 32, 1), 1
    return [
        *patterns.traced(pool_mb, options.trace, 0.4),
        *patterns.synthetic(pool_mb, "uniform", "zipf", "moving", "loop", "stream", "fits"),
        transactions.read_only(*sizes, warm_up=12, measured=8),
        transactions.read_write(*sizes, warm_up=12, measured=4),
    ]


def workload(options: Options) -> Workload:
    if options.smoke:
        factors = SMOKE_FACTORS
        steady, others = patterns.synthetic(8, "uniform"), [situations.paused_worker(8)]
    else:
        factors = FACTORS
        pool = [options.pool_mb] if options.pool_mb else []
        steady, others = steady_loads(options), [situation(*pool) for situation in SITUATIONS]

    on = probation("on", options.batch_size)
    trials: list[Trial] = []
    for group, loads in (STEADY, steady), ("situations", others):
        for load in loads:
            truth = Truth(load, group)
            trials += [*map(truth.trial, factors), truth.trial(1, on)]
            trials.append(load.trial(partial(compare, truth, factors, on), group, ADVISOR_ON))
    return Workload(
        "The forecast for each load, and the same load after a restart with each pool",
        [STOCK_WITH_LIBRARY, *([] if options.smoke else [ours(options.batch_size)]), on],
        trials,
        rounds=1,
    )
