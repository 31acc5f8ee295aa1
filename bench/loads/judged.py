"""The loads by which both probation and its forecast are judged."""

from bench.driver import STEP, Driver
from bench.loads import Load, patterns, repeated
from bench.loads.transactions import Bank
from bench.options import Options
from bench.replay import create_sparse_table
from bench.server import Server
from bench.workload import PAGES_PER_MB, Data, size_name

PATTERNS = ["zipf", "uniform", "loop", "queue", "window", "jumps", "turns", "trickle"]

LEAF_AND_ROW = """SELECT count(bench_touch(indexes[part], random(0, {leaves} - 1), false)),
        count(bench_touch(tables[part], random(0, {pages} - 1), false))
    FROM (SELECT random(1, {parts}) AS part FROM generate_series(1, %s::int)) AS keys,
        (SELECT array_agg(('index_' || n)::regclass), array_agg(('table_' || n)::regclass)
        FROM generate_series(1, {parts}) AS n) AS parts (indexes, tables)"""

SERIES = "CREATE TABLE series (id int PRIMARY KEY, payload text) WITH (fillfactor = 10)"
ROWS_PER_PAGE = 5
APPEND = "INSERT INTO series SELECT generate_series(%s::int + 1, %s::int), repeat('x', 100)"
READ_RECENT = """SELECT count((SELECT payload FROM series WHERE id = wanted))
    FROM (SELECT (%s + %s * ln(1 - random()))::int AS wanted
        FROM generate_series(1, %s::int)) AS keys"""


def index_and_table(pool_mb: int, parts: int, name: str, case: str) -> Load:
    """A leaf, then a page of the table, in pgbench's proportions.  Both are sparse files."""
    pool = pool_mb * PAGES_PER_MB
    leaves, pages = int(0.84 * pool / parts), int(5 * pool / parts)
    query = LEAF_AND_ROW.format(leaves=leaves, pages=pages, parts=parts)

    def load(server: Server) -> None:
        for part in range(1, parts + 1):
            create_sparse_table(server, leaves, f"index_{part}")
            create_sparse_table(server, pages, f"table_{part}")

    def step(_number: int, driver: Driver) -> None:
        driver.repeat(query, pool, int(STEP * pool))

    data = Data(load, 6 * pool_mb, sparse=True)
    return Load(f"{name}, {size_name(pool_mb)}", case, pool_mb, data, *repeated(step, 10, 2))


def time_series(pool_mb: int) -> Load:
    """Four look-ups for each page appended, at exponential ages with a mean of half a pool."""
    pool = pool_mb * PAGES_PER_MB
    pages = int(STEP * pool)
    rows = ROWS_PER_PAGE * pages

    def load(server: Server) -> None:
        server.rows(SERIES)

    def step(number: int, driver: Driver) -> None:
        [session] = driver.sessions
        session.rows(APPEND, number * rows, (number + 1) * rows)
        session.rows(READ_RECENT, (number + 1) * rows, ROWS_PER_PAGE * pool / 2, 4 * pages)
        driver.pace(5 * pages, 2 * pages)

    data = Data(load, 12 * pool_mb, writes=True)
    phases = repeated(step, int(8 / STEP), int(4 / STEP))
    settings = {"full_page_writes": "off", "enable_seqscan": "off"}
    return Load("time series", "series", pool_mb, data, *phases, settings=settings)


def pool_size(options: Options, usual_mb: int = 128) -> int:
    return options.pool_mb or (4 if options.smoke else usual_mb)


def loads(options: Options) -> dict[str, Load]:
    """By case."""
    usual, small, large = (pool_size(options, mb) for mb in (128, 32, 1024))
    bank, small_bank = Bank(usual, options.scale), Bank(small, options.scale)
    parts = min(200, large)
    every = [
        bank.read_only(options.clients or 4),
        bank.read_write(options.clients or 4),
        index_and_table(large, 1, "index and table", "index"),
        index_and_table(large, parts, f"index and table in {parts} partitions", "partitions"),
        small_bank.beside_scans("look-ups and a scanned table", "scanned", 0),
        small_bank.beside_scans("look-ups, also in a scanned table", "scanned_used", 0.1),
        small_bank.beside_cold_job(),
        time_series(small),
        *patterns.traced(usual, options.trace),
        *patterns.synthetic(usual, *PATTERNS),
    ]
    return {load.case: load for load in every}
