"""Loads on pgbench's tables: its own transactions, and its look-ups beside other work."""

import time
from dataclasses import replace
from functools import cache, partial

from bench import pgbench
from bench.contenders import Settings
from bench.driver import MISSES_PER_SECOND, STEP, Driver
from bench.loads import Load, patterns, repeated
from bench.replay import create_sparse_table
from bench.server import Server
from bench.workload import PAGES_PER_MB, Data

MOST_MISSES = 2  # in a transaction: a leaf of the index, and a page of the table
SCANNED_POOLS = 0.3  # above a quarter, a scan uses a ring

# Without a client, pgbench's two tests use the same pages far sooner.
LOOK_UP = """SELECT count((SELECT abalance FROM {table} WHERE aid = wanted))
    FROM (SELECT random(1, {rows}) AS wanted FROM generate_series(1, %s::int)) AS keys"""
UPDATE = """UPDATE pgbench_accounts SET abalance = abalance + 1
    FROM (SELECT random(1, {rows}) AS wanted FROM generate_series(1, %s::int)) AS keys
    WHERE aid = wanted"""
TRANSFER = """CREATE PROCEDURE transfer(count int) LANGUAGE plpgsql AS $$
DECLARE
    account int; teller int; branch int;
BEGIN
    FOR i IN 1 .. count LOOP
        account := random(1, 100000 * {scale});
        teller := random(1, 10 * {scale});
        branch := random(1, {scale});
        UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = account;
        PERFORM abalance FROM pgbench_accounts WHERE aid = account;
        UPDATE pgbench_tellers SET tbalance = tbalance + 1 WHERE tid = teller;
        UPDATE pgbench_branches SET bbalance = bbalance + 1 WHERE bid = branch;
        INSERT INTO pgbench_history VALUES (teller, branch, account, 1, now());
        COMMIT;
    END LOOP;
END $$"""
SCANNED = """CREATE TABLE scanned (aid int PRIMARY KEY, abalance text) WITH (fillfactor = 10);
    INSERT INTO scanned SELECT generate_series(1, {rows}), repeat('x', 500)"""


@cache
def _tables(pool: int, scale: int) -> Data:
    def load(server: Server) -> None:
        pgbench.create_tables(scale, server)
        server.rows(TRANSFER.format(scale=scale))
        server.rows(SCANNED.format(rows=int(SCANNED_POOLS * pool)))
        server.rows("VACUUM (FREEZE, ANALYZE) scanned")
        create_sparse_table(server, patterns.TABLE_POOLS * pool)

    return Data(load, scale * pgbench.MB_PER_SCALE)


def _transact(script: str, count: int, seed: int, driver: Driver) -> None:
    clients = len(driver.sessions)
    length = ["-t", str(count // clients)]
    if driver.worker:
        length += ["--rate", str(MISSES_PER_SECOND * driver.buffers // MOST_MISSES)]
    pgbench.run_built_in(driver.server, script, clients, seed, *length)


class Bank:
    """By default, the tables are six times the pool: scale 50 on 128 MB, or 12 on 32 MB."""

    def __init__(self, pool_mb: int, scale: int | None) -> None:
        self.pool_mb = pool_mb
        self.pool = pool_mb * PAGES_PER_MB
        self.scale = scale or max(pool_mb * 50 // 128, 1)
        self.data = _tables(self.pool, self.scale)

    def look_up(self, per_buffer: float, driver: Driver) -> None:
        query = LOOK_UP.format(table="pgbench_accounts", rows=100000 * self.scale)
        driver.repeat(query, round(per_buffer * self.pool), int(STEP * self.pool))

    def read_only(self, clients: int) -> Load:
        def warm_up(driver: Driver) -> None:
            self.look_up(10, driver)
            # One transaction for each client reads the catalogs that pgbench needs.
            _transact("select-only", len(driver.sessions), 2, driver)

        run = partial(_transact, "select-only", 3 * self.pool, 1)
        return Load(
            "pgbench read-only", "read_only", self.pool_mb, self.data, warm_up, run, clients
        )

    def read_write(self, clients: int) -> Load:
        def warm_up(driver: Driver) -> None:
            self.look_up(6, driver)
            driver.repeat("CALL transfer(%s::int)", 4 * self.pool, int(STEP * self.pool))
            _transact("tpcb-like", len(driver.sessions), 2, driver)

        return Load(
            "pgbench read-write",
            "read_write",
            self.pool_mb,
            replace(self.data, writes=True),
            warm_up,
            partial(_transact, "tpcb-like", 2 * self.pool, 1),
            clients,
            {"full_page_writes": "off"},  # which would change no count, and cost time
        )

    def updates(self, name: str, case: str, rows: int, pause: float, settings: Settings) -> Load:
        """Transactions that update so many random rows: 1,000 with pauses, or 10 without."""
        update = UPDATE.format(rows=100000 * self.scale)

        def step(number: int, driver: Driver) -> None:
            if number == 0:
                self.look_up(8, driver)
            driver.repeat(update, rows, rows)
            time.sleep(pause)

        phases = repeated(step, 750, 1000) if pause else repeated(step, 1, 10)
        in_order = {"enable_hashjoin": "off", "enable_mergejoin": "off", **settings}
        return Load(name, case, self.pool_mb, replace(self.data, writes=True), *phases, 1, in_order)

    def beside_scans(self, name: str, case: str, looked_up: float) -> Load:
        """At 32 MB, a scan of 1,228 pages after 600 look-ups, and a share of as many in those."""
        pages, between = int(SCANNED_POOLS * self.pool), 600 / 4096
        query = LOOK_UP.format(table="scanned", rows=pages)

        def step(number: int, driver: Driver) -> None:
            if number == 0:
                # Not into an empty pool, whose first pass would evict it on any server.
                self.look_up(2, driver)
                driver.server.rows("SELECT pg_prewarm('scanned')")
            self.look_up(between, driver)
            driver.repeat(query, round(looked_up * between * self.pool), pages)
            driver.sessions[0].rows("SELECT count(abalance) FROM scanned")
            driver.pace(pages, 0)

        return Load(name, case, self.pool_mb, self.data, *repeated(step, 50, 50))

    def beside_cold_job(self) -> Load:
        """At 32 MB, a pool of cold pages is read after every 16,000 look-ups."""

        def step(number: int, driver: Driver) -> None:
            self.look_up(16000 / 4096, driver)
            first = number % patterns.TABLE_POOLS * self.pool
            driver.use(range(first, first + self.pool))

        name = "look-ups and a cold job"
        return Load(name, "cold_job", self.pool_mb, self.data, *repeated(step, 2, 4))
