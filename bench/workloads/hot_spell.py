"""The slowest ordinary query after a spell that has left every usage count at 5.

The spell is made up: the counts are set, and most buffers hold no page, which
the search cannot tell.  Each repeat starts with the hand at the same buffer and
runs the same queries.  So a query that is slow by the sweep's doing is slow in
every repeat, and its median leaves out the scheduler and first page faults.

The case "lost" makes nothing up.  It fills the pool with a hot table and a few
cold pages, and counts the hot pages that one more cold read costs.
"""

import random
from functools import partial
from statistics import median

from bench.contenders import STOCK, ours, unbounded
from bench.options import Options
from bench.replay import create_sparse_table, replay
from bench.results import Kind, Metric
from bench.server import Server
from bench.workload import (
    PAGES_PER_MB,
    SLOWEST_QUERY,
    WORST_SEARCH,
    Figures,
    Trial,
    Workload,
    size_name,
    size_word,
    worst_search,
)

NOISY = Metric("slowest query of a repeat, noise included, ms", Kind.NOTE)
TYPICAL = Metric("median query, ms", Kind.NOTE)
MOST_TICKS = Metric("most ticks claimed by a query", Kind.NOTE)
LOST = Metric("hot pages lost", Kind.NOTE)
WRITTEN = Metric("hot pages written", Kind.NOTE)

POOLS_MB = [128, 512, 2048, 4096, 8192]
LOST_POOLS_MB = [512, 4096]
HOT_SHARE = 0.95  # of the pool
MAX_USAGE_COUNT = 5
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


def measure(pool: str, server: Server, seed: int) -> Figures:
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


def count_lost(pool_mb: int, dirty: bool, server: Server, _seed: int) -> Figures:
    buffers = pool_mb * PAGES_PER_MB
    hot = range(int(HOT_SHARE * buffers))
    use = partial(replay, [server], turn=50000, real_reads=True)

    create_sparse_table(server, buffers + 1)
    for _ in range(MAX_USAGE_COUNT):
        use(hot, dirty_every=int(dirty))
    unused = int(server.number("SELECT buffers_unused FROM pg_buffercache_summary()"))
    cold = use(range(len(hot), len(hot) + unused + 1))
    again = use(hot)
    server.rows("DROP TABLE pages")  # or stopping the server would write them all

    case = f"{size_name(pool_mb)}, {'dirty' if dirty else 'clean'} hot table"
    yield case, 1, {LOST: again.misses, WRITTEN: cold.written + again.written}


def workload(options: Options) -> Workload:
    def pools(default: list[int]) -> list[int]:
        return [options.pool_mb] if options.pool_mb else [128] if options.smoke else default

    batch_size = options.given_batch_size or 0
    trial = partial(Trial, clients=1, settings={"bgwriter_lru_maxpages": 0})
    return Workload(
        f"{QUERIES:,} one-row queries on a pool with every usage count at 5; "
        "in the first round, the hot pages that one cold read costs",
        [STOCK, ours(batch_size), unbounded(batch_size)],
        [
            *(
                trial(partial(measure, size_name(mb)), mb, cases=("timed", size_word(mb)))
                for mb in pools(POOLS_MB)
            ),
            *(
                trial(partial(count_lost, mb, dirty), mb, once=True, cases=("lost",))
                for mb in pools(LOST_POOLS_MB)
                for dirty in (False, True)
            ),
        ],
        rounds=6,
        load=load,
    )
