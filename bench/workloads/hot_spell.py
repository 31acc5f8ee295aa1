"""The slowest ordinary query after a spell that has left every usage count at 5.

The spell is made up: the counts are set, and most buffers hold no page, which
the search cannot tell.  Each repeat starts with the hand at the same buffer and
runs the same queries.  So a query that is slow by the sweep's doing is slow in
every repeat, and its median leaves out the scheduler and first page faults.
"""

import random
from collections.abc import Iterator
from functools import partial
from statistics import median

from bench.contenders import STOCK, ours, unbounded
from bench.options import Options
from bench.results import Kind, Metric
from bench.server import Server
from bench.workload import SLOWEST_QUERY, WORST_SEARCH, Trial, Workload, size_name, worst_search

NOISY = Metric("slowest query of a repeat, noise included, ms", Kind.NOTE)
TYPICAL = Metric("median query, ms", Kind.NOTE)
MOST_TICKS = Metric("most ticks claimed by a query", Kind.NOTE)

POOLS_MB = [128, 512, 2048, 4096, 8192]
QUERIES = 3000
ROWS = 1000  # one to a page, so about a third of the queries miss
REPEATS = 5

# Setting the counts empties the CPU's caches.  Look-ups that find no row, and
# so cannot miss, bring the executor back.
LEAD_IN = 3

SETUP = f"""
CREATE EXTENSION pg_buffercache;
CREATE TABLE items WITH (fillfactor = 10) AS
    SELECT id, repeat('x', 500) AS payload FROM generate_series(0, {ROWS - 1}) id;
ALTER TABLE items ADD PRIMARY KEY (id);

CREATE FUNCTION time_queries(ids int[], OUT times float8[], OUT most_ticks bigint)
LANGUAGE plpgsql AS $$
DECLARE
    wanted int;
    hand bigint;
    began timestamptz;
    ended timestamptz;
BEGIN
    FOREACH wanted IN ARRAY ids LOOP
        hand := bench_hand();
        began := clock_timestamp();
        PERFORM payload FROM items WHERE id = wanted;
        ended := clock_timestamp();
        times := array_append(times, 1000 * date_part('epoch', ended - began));
        most_ticks := greatest(most_ticks, bench_hand() - hand);
    END LOOP;
END $$"""
SPELL = "SELECT pg_buffercache_evict_relation('items'); SELECT bench_hot_spell()"


def load(server: Server) -> None:
    server.rows(SETUP)
    server.rows("VACUUM (FREEZE, ANALYZE) items")


def measure(pool: str, server: Server, seed: int) -> Iterator[tuple[str, int, dict[Metric, float]]]:
    [session] = server.pinned_sessions(1)
    ids = [-1] * LEAD_IN + random.Random(seed).choices(range(ROWS), k=QUERIES)

    def repeat() -> tuple[list[float], int]:
        session.rows(SPELL)
        [(times, ticks)] = session.rows("SELECT * FROM time_queries(%s::int[])", ids)
        return times[LEAD_IN:], ticks

    # First, since the queries leave clean pages all over the pool.
    worst = worst_search(session)
    repeat()  # plans the query, and maps the memory that it will use
    times, ticks = zip(*(repeat() for _ in range(REPEATS)), strict=True)
    steady = [median(query) for query in zip(*times, strict=True)]
    figures = {
        SLOWEST_QUERY: max(steady),
        WORST_SEARCH: worst,
        NOISY: median(map(max, times)),
        TYPICAL: median(steady),
        MOST_TICKS: max(ticks),
    }
    yield pool, 1, figures


def workload(options: Options) -> Workload:
    pools = [options.pool_mb] if options.pool_mb else [128] if options.smoke else POOLS_MB
    batch_size = options.given_batch_size or 0
    return Workload(
        f"{QUERIES:,} one-row queries on a pool with every usage count at 5",
        [STOCK, ours(batch_size), unbounded(batch_size)],
        [
            Trial(partial(measure, size_name(mb)), mb, 1, {"bgwriter_lru_maxpages": 0})
            for mb in pools
        ],
        rounds=6,
        load=load,
    )
