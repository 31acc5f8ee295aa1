"""Loads that are fixed sequences of pages."""

import random
from array import array
from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

from bench import tracefile
from bench.loads import Load
from bench.replay import create_sparse_table
from bench.workload import PAGES_PER_MB, Data

# Patterns that move wrap around after so many pools, by when every cache has forgotten them.
TABLE_POOLS = 8


@cache
def sparse_table(pages: int) -> Data:
    return Data(partial(create_sparse_table, pages=pages), pages // PAGES_PER_MB, sparse=True)


def uniform(pages: float, count: float, seed: int = 1) -> list[int]:
    return random.Random(seed).choices(range(int(pages)), k=int(count))


def zipf(pages: int, count: int) -> list[int]:
    weights = list(accumulate((page + 1) ** -0.9 for page in range(pages)))
    return random.Random(1).choices(range(pages), cum_weights=weights, k=count)


def queue(steps: range, pool: int, pages: int) -> list[int]:
    """Each page is used twice, with nearly half a pool of others read in between."""
    lag = round(0.45 * pool)
    return [(i // 2 - i % 2 * lag) % pages for i in steps]


def _load(
    name: str,
    case: str,
    warm_up: float,
    generate: Callable[[], Sequence[int]],
    pool_mb: int,
    data: Data,
) -> Load:
    """The warm-up is a share of the references, which are made when first needed."""
    references = cache(lambda: array("i", generate()))

    def split() -> int:
        return int(warm_up * len(references()))

    return Load(
        name,
        case,
        pool_mb,
        data,
        lambda driver: driver.use(references()[: split()]),
        lambda driver: driver.use(references()[split() :]),
    )


def synthetic(pool_mb: int, *cases: str) -> list[Load]:
    pool = pool_mb * PAGES_PER_MB
    table = TABLE_POOLS * pool

    def drifting(width: float, length: int, every: int, by: int) -> list[int]:
        """Uniform in a window, which moves by so many pages after every so many references."""
        pages = uniform(width * pool, length * pool)
        return [(page + i // every * by) % table for i, page in enumerate(pages)]

    def resident(share: float, length: int) -> list[int]:
        return [*range(int(share * pool)), *uniform(share * pool, length * pool)]

    def by_turns() -> list[int]:
        return [*zipf(table, 10 * pool), *queue(range(8 * pool), pool, table)] * 3

    def trickle() -> list[int]:
        """One reference in a hundred is to a cold page."""
        hot = int(0.99 * pool)
        pages = uniform(hot, 200 * pool)
        pages[::100] = range(hot, hot + 2 * pool)
        return pages

    patterns: dict[str, tuple[str, float, Callable[[], Sequence[int]]]] = {
        "uniform": ("uniform", 0.5, lambda: uniform(5 * pool, 18 * pool)),
        "zipf": ("Zipf", 0.5, lambda: zipf(table, 32 * pool)),
        "moving": ("moving", 0.6, lambda: drifting(2, 24, 4, 1)),
        "loop": ("loop of 1.1 pools", 0.5, lambda: [*range(int(1.1 * pool))] * 16),
        "stream": ("stream", 0.25, lambda: range(table)),
        "fits": ("fits", 0.4, lambda: resident(0.9, 10)),
        "queue": ("queue", 0.5, lambda: queue(range(32 * pool), pool, table)),
        "window": ("sliding window", 0.5, lambda: drifting(0.7, 48, 4, 1)),
        "jumps": ("hot set that jumps", 0.5, lambda: drifting(0.7, 60, 3 * pool, pool)),
        "turns": ("Zipf and a queue by turns", 1 / 3, by_turns),
        "trickle": ("99% hot, and a trickle", 0.7, trickle),
    }
    return [
        _load(name, case, warm_up, generate, pool_mb, sparse_table(table))
        for case in cases
        for name, warm_up, generate in [patterns[case]]
    ]


def traced(pool_mb: int, file: Path | None) -> list[Load]:
    """The user's trace, if there is one."""
    if file is None:
        return []
    trace = tracefile.read(file)
    data = sparse_table(trace.pages)
    return [_load("trace", "trace", 0.4, lambda: trace.references, pool_mb, data)]
