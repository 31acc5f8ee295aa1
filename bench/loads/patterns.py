"""Loads that are fixed sequences of pages."""

import random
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
    return Data(partial(create_sparse_table, pages=pages), pages // PAGES_PER_MB)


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
    references = cache(generate)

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

    patterns: dict[str, tuple[str, float, Callable[[], Sequence[int]]]] = {
        "uniform": ("uniform", 0.5, lambda: uniform(5 * pool, 18 * pool)),
        "zipf": ("Zipf", 0.5, lambda: zipf(table, 32 * pool)),
        "moving": ("moving", 0.6, lambda: drifting(2, 24, 4, 1)),
        "loop": ("loop of 1.1 pools", 0.3, lambda: [*range(int(1.1 * pool))] * 10),
        "stream": ("stream", 0.25, lambda: range(table)),
        "fits": ("fits", 0.4, lambda: resident(0.9, 10)),
        "queue": ("queue", 0.3, lambda: queue(range(20 * pool), pool, table)),
        "window": ("sliding window", 0.3, lambda: drifting(0.7, 32, 4, 1)),
        "jumps": ("hot set that jumps", 0.25, lambda: drifting(0.7, 36, 3 * pool, pool)),
    }
    return [
        _load(name, case, warm_up, generate, pool_mb, sparse_table(table))
        for case in cases
        for name, warm_up, generate in [patterns[case]]
    ]


def traced(pool_mb: int, file: Path | None, warm_up: float) -> list[Load]:
    """The user's trace, if there is one."""
    if file is None:
        return []
    trace = tracefile.read(file)
    data = sparse_table(trace.pages)
    return [_load("trace", "trace", warm_up, lambda: trace.references, pool_mb, data)]
