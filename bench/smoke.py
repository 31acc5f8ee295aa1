"""What the results of "make bench SMOKE=1" must show, however busy the machine."""

from collections.abc import Collection
from pathlib import Path
from xml.etree import ElementTree

from bench.options import BenchError, Options
from bench.plan import chosen_workloads
from bench.results import Metric, Results, read
from bench.workload import (
    FORECAST,
    HIT_RATE,
    PROBATION_ERROR,
    SHARED_WRITES,
    TRUE_READS,
    Workload,
)
from bench.workloads import (
    advisor_cost,
    forecast,
    hot_spell,
    mapping,
    probation,
    search,
    trace,
    writer,
    writer_advice,
)

# Workload, case, metric: the range that each contender's figure must lie in
Expected = dict[tuple[str, str, Metric], dict[str, tuple[float, float]]]
EXPECTED: Expected = {
    ("search", "128 MB, 6 ticks", SHARED_WRITES): {
        "stock": (6.5, 7.5),
        "ours": (0.08, 0.2),
        "ours-1": (5.5, 6.5),
        "posted": (1.08, 1.11),
        "partitioned": (6.5, 7.5),
    },
    # A tick takes dozens of instructions, and the batches are full under callgrind too.
    ("search", "128 MB, 6 ticks, callgrind", search.INSTRUCTIONS): {"ours": (100, 1000)},
    ("search", "128 MB, 6 ticks, callgrind", SHARED_WRITES): {"ours": (0.09, 0.1)},
    # Half of 6,144 buffers take two faults each, or one for eight of them.
    ("mapping", "pg_prewarm, new session", mapping.FAULTS): {
        "stock": (6000, 6500),
        "ours": (384, 1200),
    },
    # A working sweep hits a third of the time, with room for a third of the pages.
    ("quality", "uniform", HIT_RATE): dict.fromkeys(
        ["stock", "ours", "unbounded", "posted", "partitioned"], (28, 36)
    ),
    # Dropping a batch at each commit makes every miss claim a new one.
    ("quality", "uniform", SHARED_WRITES): {"posted": (1, 1.1), "posted-drop": (1.95, 2.2)},
    # Five passes of 16,384 buffers, or half of the bound and at most all of it
    ("hot_spell", "128 MB", hot_spell.MOST_TICKS): {
        "stock": (81920, 82000),
        "ours": (2048, 3 * 4096),
        "unbounded": (81920, 82100),
    },
    # Nothing but a bound makes a search take a hot page.
    **{
        ("hot_spell", f"128 MB, {state} hot table", hot_spell.LOST): {
            "stock": (0, 0),
            "ours": (0, 1),
            "unbounded": (0, 0),
        }
        for state in ("clean", "dirty")
    },
    # The example uses 3,500 pages once, and rereads 500 before and after the rest evict them.
    ("trace", "8 MB", trace.MISSES): dict.fromkeys(["stock", "ours", "unbounded"], (3900, 4000)),
    # The writer does most of the work, even on a busy machine.
    ("writer", "busy", writer.BY_BACKENDS): dict.fromkeys(["stock", "ours"], (0, 75)),
    # A quarter of the 4,096 references dirty their page, and two thirds of those miss.
    ("writer", "busy", writer.WRITTEN): dict.fromkeys(["stock", "ours"], (400, 1300)),
    ("writer", "queue, open transactions", HIT_RATE): dict.fromkeys(["stock", "ours"], (49, 50.1)),
    ("writer_advice", "update", writer_advice.TUNE_BEFORE): {"stock": (1, 1)},
    ("writer_advice", "update", writer_advice.KEEP_AFTER): {"stock": (0, 0), "advised": (1, 1)},
    ("advisor_cost", "16 MB, busy", advisor_cost.CPU): {"advisor": (0.01, 25)},
    ("advisor_cost", "16 MB, busy", advisor_cost.MEMORY): {"advisor": (0.1, 8)},
    ("advisor_cost", "idle", advisor_cost.WAKE_UPS): {"advisor": (0, 30)},
    # The hot table has 1,945 pages.
    ("advisor_cost", "hot table of 95%", advisor_cost.LONGEST): {"advisor": (900, 5 * 2048)},
    ("advisor_cost", "hot table of 95%", advisor_cost.SEEN): {"advisor": (450, 2048)},
    ("advisor_cost", "256 MB, uniform", advisor_cost.STALLS): {"advisor": (0, 0)},
    ("advisor_cost", "256 MB, all hot", advisor_cost.SEEN_MS): {"advisor": (0.01, 1000)},
    ("advisor_cost", "256 MB, all hot", advisor_cost.LONGEST): {"advisor": (131072, 163841)},
    # Nine pools of references, uniform on five, miss 90% and 60% of the time.
    ("forecast", "uniform, 0.5x", TRUE_READS): dict.fromkeys(["stock", "on"], (8100, 8500)),
    ("forecast", "uniform, 2x", TRUE_READS): dict.fromkeys(["stock", "on"], (5300, 5800)),
    ("forecast", "uniform", forecast.LARGEST_ERROR): dict.fromkeys(["stock", "on"], (0, 10)),
    ("forecast", "uniform", forecast.OBSERVED_ERROR): dict.fromkeys(["stock", "on"], (-3, 3)),
    ("forecast", "uniform", PROBATION_ERROR): dict.fromkeys(["stock", "on"], (-10, 10)),
    ("probation", "Zipf", HIT_RATE): {"stock": (55, 61), "on": (58, 68)},
    ("probation", "queue", HIT_RATE): {"stock": (49, 51), "on": (45, 51)},
    # Both keep the scanned table, or they would hit about half of the time.
    ("probation", "look-ups, also in a scanned table", HIT_RATE): dict.fromkeys(
        ["stock", "on"], (65, 85)
    ),
    ("probation", "time series", probation.WARM_UP): {"stock": (4, 9)},
    ("probation", "learning, pool 16", probation.POOLS_READ): {"stock": (0.6, 1.1)},
    ("probation", "128 MB", probation.SHARED_MEMORY): {"on": (4, 8)},
}


def check_ranges(expected: Expected, results: Results, left_out: Collection[str]) -> None:
    """Every range must meet its figure, unless the user left its contender out."""
    for (name, case, metric), ranges in expected.items():
        found = [
            v for s, v in results.items() if (s.workload, s.case, s.metric) == (name, case, metric)
        ]
        for contender in sorted(ranges.keys() - left_out):
            what = f'{metric.name} of {contender} in "{case}"'
            if not found or any(contender not in values for values in found):
                raise BenchError(f"smoke test: {name} has no {what}")
            low, high = ranges[contender]
            for value in (value for values in found for value in values[contender].values()):
                if not low <= value <= high:
                    raise BenchError(f"smoke test: {what} is {value}, not between {low} and {high}")


def check(options: Options, plan: dict[str, Workload], directory: Path) -> None:
    results = read(directory / "results.csv")
    alone = [values for series, values in results.items() if series.metric == search.INSTRUCTIONS]
    for name, workload in plan.items():
        own = {series: values for series, values in results.items() if series.workload == name}
        judged = [v for s, v in own.items() if s.metric.kind.judged or s.metric == FORECAST]
        judged = [values for values in judged if values not in alone]
        names = [contender.name for contender in workload.contenders]
        if not judged or any(list(values) != names for values in judged):
            raise BenchError(f"smoke test: {name} lacks results")
        if len(names) > 1:
            ElementTree.parse(directory / f"{name}.svg")

    # Only the user's choice excuses a range.  What the plan lacks may have been renamed.
    chosen = chosen_workloads(options)
    expected = {key: ranges for key, ranges in EXPECTED.items() if not chosen or key[0] in chosen}
    named = {contender for ranges in expected.values() for contender in ranges}
    left_out = named - {"stock", *options.contenders} if options.contenders else set()
    check_ranges(expected, results, left_out)
