"""Loads that are a fixed number of pgbench's transactions."""

from functools import cache, partial

from bench import pgbench
from bench.driver import MISSES_PER_SECOND, STEP, Driver
from bench.loads import Load
from bench.server import Server, together
from bench.workload import PAGES_PER_MB, Data

ACCOUNTS_PER_SCALE = 100000
MOST_MISSES = 2  # in a transaction: a leaf of the index, and a page of the table

# The query of pgbench's select-only test.  Without a client, it warms a pool up far sooner.
LOOK_UP = """CREATE FUNCTION look_up(count int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    wanted int;
BEGIN
    FOR i IN 1 .. count LOOP
        wanted := random(1, {accounts});
        PERFORM abalance FROM pgbench_accounts WHERE aid = wanted;
    END LOOP;
END $$"""


@cache
def _tables(scale: int, writes: bool) -> Data:
    def load(server: Server) -> None:
        pgbench.create_tables(scale, server)
        server.rows(LOOK_UP.format(accounts=scale * ACCOUNTS_PER_SCALE))

    return Data(load, scale * pgbench.MB_PER_SCALE, writes)


def _look_up(count: int, pool: int, driver: Driver) -> None:
    each = int(STEP * pool) // len(driver.sessions)
    step = each * len(driver.sessions)
    for _ in range(count // step):
        together(driver.sessions, lambda _, session: session.rows("SELECT look_up(%s::int)", each))
        driver.pace(step, step)


def _transact(script: str, count: int, seed: int, driver: Driver) -> None:
    clients = len(driver.sessions)
    length = ["-t", str(count // clients)]
    if driver.worker:
        length += ["--rate", str(MISSES_PER_SECOND * driver.buffers // MOST_MISSES)]
    pgbench.run_built_in(driver.server, script, clients, seed, *length)


def read_only(pool_mb: int, scale: int, clients: int, warm_up: int, measured: int) -> Load:
    """The lengths are in transactions for each buffer of the pool."""
    pool = pool_mb * PAGES_PER_MB

    def warm(driver: Driver) -> None:
        _look_up(warm_up * pool, pool, driver)
        # One transaction for each client reads the catalogs that pgbench needs.
        _transact("select-only", len(driver.sessions), 2, driver)

    return Load(
        "pgbench read-only",
        "read_only",
        pool_mb,
        _tables(scale, False),
        warm,
        partial(_transact, "select-only", measured * pool, 1),
        clients,
    )


def read_write(pool_mb: int, scale: int, clients: int, warm_up: int, measured: int) -> Load:
    """Likewise.  Its warm-up ends with enough updates to make the pool as dirty as it gets."""
    pool = pool_mb * PAGES_PER_MB

    def warm(driver: Driver) -> None:
        _look_up(warm_up * pool, pool, driver)
        _transact("tpcb-like", 2 * pool, 2, driver)

    return Load(
        "pgbench read-write",
        "read_write",
        pool_mb,
        _tables(scale, True),
        warm,
        partial(_transact, "tpcb-like", measured * pool, 1),
        clients,
        # Images of pages would cost time and change no count, unless by forcing a checkpoint.
        {"full_page_writes": "off"},
    )
