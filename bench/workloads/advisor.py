"""The advisor's predictions, against what a restart with each larger pool really saves."""

from dataclasses import replace
from functools import partial

from bench.contenders import ADVISOR_ON, STOCK_WITH_LIBRARY, ours
from bench.driver import Driver
from bench.loads import patterns
from bench.options import Options
from bench.results import Kind, Metric
from bench.truth import Truth
from bench.workload import PREDICTED, TRUE, Figures, Trial, Workload

ERROR = Metric("largest error, points", Kind.NOTE)
ADVISED = Metric("pools with advice", Kind.NOTE)
READS = Metric("reads counted by the server", Kind.NOTE)
MISSES = Metric("misses counted by the advisor, % of reads", Kind.NOTE)
SAMPLED = Metric("sampled misses", Kind.NOTE)
COVERAGE = Metric("coverage, %", Kind.NOTE)

FACTORS = [1.25, 1.5, 2, 3, 4]
CLIENTS = 4
PATTERNS = ["uniform", "zipf", "moving", "loop", "stream", "fits"]

ADVICE = """SELECT size_factor::float8, avoidable_percent::float8, misses::float8,
    sampled_misses::float8, coverage_percent::float8 FROM clocksweep_batch_advice"""


def predict(truth: Truth, driver: Driver) -> Figures:
    load, server = truth.load, driver.server
    server.rows(ADVICE)  # reads the catalogs now
    load.warm_up(driver)
    before = driver.counts_for_advisor()
    server.rows("SELECT clocksweep_batch_reset()")
    load.measured(driver)
    reads = driver.counts_for_advisor().since(before).reads
    advice = server.rows(ADVICE)

    errors = []
    for factor, predicted, *_ in advice:
        true = 100 * (1 - truth.counts(factor).reads / reads) if reads else 0
        if predicted is not None:
            errors.append(abs(predicted - true))
            yield f"{load.name}, {factor:g}x", load.clients, {PREDICTED: predicted, TRUE: true}

    _, _, misses, sampled, coverage = advice[0]
    figures = {
        ADVISED: len(errors),
        ERROR: max(errors, default=None),
        READS: reads,
        MISSES: 100 * misses / reads if reads else None,
        SAMPLED: sampled,
        COVERAGE: coverage,
    }
    yield load.name, load.clients, {m: v for m, v in figures.items() if v is not None}


def workload(options: Options) -> Workload:
    pool_mb = options.pool_mb or (8 if options.smoke else 128)
    loads = patterns.synthetic(pool_mb, *(PATTERNS[:1] if options.smoke else PATTERNS))
    if not options.smoke:
        loads[:0] = patterns.traced(pool_mb, options.trace, 0.2)

    trials: list[Trial] = []
    for load in loads:
        truth = Truth(replace(load, clients=options.clients or CLIENTS), "counted")
        trials += map(truth.trial, FACTORS)
        trial = truth.load.trial(partial(predict, truth), truth.group, ADVISOR_ON)
        trials.append(replace(trial, once=False))
    return Workload(
        f"Advice on a pool of {pool_mb} MB, and the same references on each larger one",
        [STOCK_WITH_LIBRARY, ours(1, "ours-1"), ours(options.batch_size)],
        trials,
        rounds=1,
    )
