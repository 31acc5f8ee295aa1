"""Probation's rule against the server's, in a model: on a trace, or on mixtures of patterns."""

import math
import random
from array import array
from collections.abc import Callable, Iterable
from functools import partial
from statistics import mean

from bench import tracefile
from bench.contenders import STOCK
from bench.options import Options
from bench.results import Kind, Metric
from bench.server import Server
from bench.workload import PAGES_PER_MB, Figures, Trial, Workload

RATIO = Metric("reads with probation, % of the server's", Kind.NOTE)
OVER = Metric("mixtures that lose over 0.5 points", Kind.NOTE)
WORST = Metric("worst loss, in points", Kind.NOTE)

USE, RING_USE, END_OF_SCAN, DROP = KINDS = range(4)  # as in bench_model.c
TRACE_POOLS = [400, 500, 1000, 2000, 4096, 16384, 65536]
SHARE = 12000  # the pages of one pattern

# The page of request i, where about d pages are in use at a time, and r is random
PATTERNS: list[Callable[[int, int, float], float]] = [
    lambda i, d, r: d + r * 6 * d if i % 2 else r * d,  # an index and its table
    lambda i, d, r: (20 * d) ** r,  # Zipf
    lambda i, d, r: r * 4 * d,  # uniform
    lambda i, d, r: i % (3 * d // 2),  # a loop
    lambda i, d, r: i // 2 + (1 - i % 2) * d // 2,  # a queue
    lambda i, d, r: i // 4 + r * d,  # a sliding window
    lambda i, d, r: i // (5 * d) * d + r * d,  # a hot set that jumps
    lambda i, d, r: max(i // 4 + bool(i % 4) * d / 2 * math.log(1 - r), 0),  # a feed
]


def refer(kind: int, pages: Iterable[int]) -> list[int]:
    return [len(KINDS) * page + kind for page in pages]


def reads(server: Server, load: list[int], tables: list[int], warm_up: int, pool: int) -> list[int]:
    """Under the server's rule, and under probation."""
    query = "SELECT bench_model(%s, %s, %s, %s, rule) FROM unnest('{f, t}'::bool[]) AS rule"
    arrays = (array("I", each).tobytes() for each in (load, tables))
    return [count for (count,) in server.rows(query, *arrays, warm_up, pool)]


def mixture(rng: random.Random, pool: int, loads: int) -> tuple[list[int], list[int]]:
    """Like a case of t/full/hunt_probation.pl.  Returns the references, and each page's table."""
    load: list[int] = []
    tables: list[int] = []

    def create(pages: int, per_table: int) -> range:
        first = len(tables)
        tables.extend(first + page // per_table for page in range(pages))
        return range(first, len(tables))

    for _ in range(loads):
        count = rng.randint(1, 3)
        pages = create(count * SHARE, rng.choice([SHARE, 3 * SHARE, 540]))
        mix = [
            (
                first,
                rng.choice(PATTERNS),
                int(pool * rng.uniform(0.3, 1.5) / rng.choice([1, count])),
            )
            for first in pages[::SHARE]
        ]
        resident, large = create(int(pool * rng.uniform(0.3, 0.6)), SHARE), create(5000, SHARE)
        scan = partial(refer, RING_USE)
        prepare, event, frequency = rng.choice(
            [
                ([], [], 0.1),
                (
                    resident,
                    scan(resident) + refer(END_OF_SCAN, resident[:1]),
                    rng.choice([1, 3, 6]),
                ),
                ([], scan(large) + refer(END_OF_SCAN, large[:1]), 0.2),
                (large[:pool], scan(large[:pool]), 0.3),  # a vacuum
                ([], refer(USE, large[:300]) * 2 + refer(DROP, large[:300]), 0.5),
            ]
        )
        rounds = 1 + int(36 / loads * frequency)
        steps = 36 * pool // loads // rounds // count
        load += refer(USE, prepare)
        for start in range(0, rounds * steps, steps):
            uses = (
                first + int(pattern(i, distance, rng.random())) % SHARE
                for i in range(start, start + steps)
                for first, pattern, distance in mix
            )
            load += refer(USE, uses) + event
    return load, tables


def on_mixtures(count: int, server: Server, _seed: int) -> Figures:
    """A loss is what exceeds half a pool for each change of load."""
    ratios, losses = [], []
    for rng in map(random.Random, range(count)):
        pool, loads = rng.choice([1009, 2003, 2003]), rng.choice([1, 1, 2, 3])
        load, tables = mixture(rng, pool, loads)
        stock, ours = reads(server, load, tables, 0, pool)
        ratios.append(100 * ours / stock)
        losses.append(100 * (ours - stock - (loads - 1) * pool / 2) / len(load))
    over = sum(loss > 0.5 for loss in losses)
    yield f"{count} mixtures", 1, {RATIO: mean(ratios), OVER: over, WORST: max(losses)}


def on_trace(trace: tracefile.Trace, pools: list[int], server: Server, _seed: int) -> Figures:
    """The first fifth is the warm-up."""
    load = refer(USE, trace.references)
    for pool in pools:
        stock, ours = reads(server, load, [0] * trace.pages, len(load) // 5, pool)
        yield f"{pool} buffers", 1, {RATIO: 100 * ours / stock if stock else math.nan}


def workload(options: Options) -> Workload:
    measure = partial(on_mixtures, 3 if options.smoke else 300)
    if options.trace:
        pools = [options.pool_mb * PAGES_PER_MB] if options.pool_mb else TRACE_POOLS
        measure = partial(on_trace, tracefile.read(options.trace), pools)
    return Workload("Probation in a model", [STOCK], [Trial(measure, 16, 1, once=True)])
