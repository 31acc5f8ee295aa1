"""Loads in which a miss is not simply a read, or the advisor's worker does not see them all.

Each function takes the pool in MB, and sizes its tables in proportion.
"""

from contextlib import closing
from dataclasses import replace

from psycopg.conninfo import make_conninfo

from bench.driver import STEP, Driver
from bench.loads import Load, patterns, repeated
from bench.replay import create_sparse_table
from bench.server import Server, Session
from bench.workload import PAGES_PER_MB, Data, create_table

SCAN = "SELECT count(*) FROM scanned"


def _uniform(pool_mb: int, name: str, case: str) -> Load:
    return replace(patterns.synthetic(pool_mb, "uniform")[0], name=name, case=case)


def ring_scans(pool_mb: int = 64) -> Load:
    """At 64 MB, look-ups over 14,000 pages, and now and then a scan of 40,000."""
    pool = pool_mb * PAGES_PER_MB
    looked_up, scanned = 14000 * pool // 8192, 40000 * pool // 8192

    def load(server: Server) -> None:
        create_sparse_table(server, looked_up)
        create_sparse_table(server, scanned, "scanned")

    def step(seed: int, driver: Driver) -> None:
        driver.use(patterns.uniform(looked_up, 6 * pool, seed))
        driver.sessions[0].rows(SCAN)

    data = Data(load, (looked_up + scanned) // PAGES_PER_MB)
    return Load("look-ups and ring scans", "ring", pool_mb, data, *repeated(step, 2, 2))


def resident_scans(pool_mb: int = 64) -> Load:
    """At 64 MB, a table of 7,000 pages that is in the pool, and is scanned through a ring."""
    pages = 7000 * pool_mb // 64

    def scan(driver: Driver) -> None:
        for _ in range(10):
            driver.sessions[0].rows(SCAN)
            driver.pace(pages, 0)

    def warm_up(driver: Driver) -> None:
        driver.use(range(pages))
        driver.sessions[0].rows("ALTER TABLE pages RENAME TO scanned")
        scan(driver)

    data = replace(patterns.sparse_table(pages), writes=True)
    return Load("scans of a resident table", "resident", pool_mb, data, warm_up, scan)


def log_and_queue(pool_mb: int = 32) -> Load:
    """At 32 MB, a log grows while a queue gets 500 pages, is emptied, and is truncated."""
    step = 100 * pool_mb // 32

    def load(server: Server) -> None:
        for table in "log", "queue":
            create_table(server, table, 0)

    def run(driver: Driver) -> None:
        [session] = driver.sessions
        for _ in range(20):
            for table in ["queue"] * 5 + ["log"] * 5:
                session.rows(
                    f"INSERT INTO {table} SELECT repeat('x', 500) FROM generate_series(1, {step})"
                )
                driver.pace(step, step)
            session.rows("DELETE FROM queue")
            session.rows("VACUUM queue")

    data = Data(load, 200 * step // PAGES_PER_MB, writes=True)
    return Load("a log and a truncated queue", "truncated", pool_mb, data, run, run)


def _replicated_table(pages: int) -> Data:
    """With a row in each page.  Updates stay in their page, so the table does not grow."""

    def load(server: Server) -> None:
        create_table(server, "pages", pages)
        server.rows("ALTER TABLE pages ADD id int")
        server.rows("UPDATE pages SET repeat = '', id = (ctid::text::point)[0]")
        server.rows("CREATE INDEX ON pages (id)")
        server.rows("VACUUM ANALYZE pages")

    return Data(load, 2 * pages // PAGES_PER_MB, writes=True, standby=True)


def replayed_images(pool_mb: int = 32) -> Load:
    """At 32 MB, a standby replays an update for each of 6,000 pages after each checkpoint."""
    pages, step = 6000 * pool_mb // 32, int(STEP * pool_mb * PAGES_PER_MB)
    update = "UPDATE pages SET id = id WHERE id = ANY(%s::int[])"

    def run(driver: Driver) -> None:
        for _ in range(4):
            driver.server.primary.rows("CHECKPOINT")
            for first in range(0, pages, step):
                driver.server.primary.rows(update, [*range(first, first + step)])
                driver.pace(step, step)

    data = _replicated_table(pages)
    return Load("a standby replays whole pages", "standby", pool_mb, data, run, run)


def late_worker(pool_mb: int = 128) -> Load:
    """At 128 MB, a loop over 24,000 pages.  Once in each, the worker misses most of a pass."""
    pages, missed = 24000 * pool_mb // 128, 7000 * pool_mb // 128

    def run(driver: Driver) -> None:
        for _ in range(4):
            with driver.worker_paused():
                driver.use(range(missed))
            driver.use(range(missed, pages))

    return Load("a loop and a late worker", "late", pool_mb, patterns.sparse_table(pages), run, run)


def rare_looks(pool_mb: int = 32) -> Load:
    """The worker gets one look for each pass of the hand, which is about half a pool of uses."""
    pool = pool_mb * PAGES_PER_MB

    def measured(driver: Driver) -> None:
        for seed in range(2, 18):
            with driver.worker_paused():
                driver.use(patterns.uniform(5 * pool, pool / 2, seed))

    return replace(_uniform(pool_mb, "one look a pass", "rare_looks"), measured=measured)


def paused_worker(pool_mb: int = 32) -> Load:
    """The worker is paused while three pools are read, and stays so."""
    pool = pool_mb * PAGES_PER_MB

    def measured(driver: Driver) -> None:
        driver.use(patterns.uniform(5 * pool, 3 * pool, 2))
        driver.server.cleanup.enter_context(driver.worker_paused())
        driver.use(patterns.uniform(5 * pool, 3.75 * pool, 3))

    return replace(_uniform(pool_mb, "a paused worker", "paused"), measured=measured)


def dropped_database(pool_mb: int = 32) -> Load:
    """In the middle of a uniform load, another database fills the pool and is dropped."""
    pool = pool_mb * PAGES_PER_MB
    plain = _uniform(pool_mb, "a dropped database", "dropped")

    def load(server: Server) -> None:
        plain.data.load(server)
        server.rows("CREATE DATABASE other")
        other = Session(make_conninfo(server.conninfo, dbname="other"))
        with closing(other.connection):
            other.rows("CREATE EXTENSION bench_probe")
            create_sparse_table(other, pool)

    def measured(driver: Driver) -> None:
        other = Session(make_conninfo(driver.server.conninfo, dbname="other"))
        with closing(other.connection):
            driver.use([*range(pool)] * 3, other)
        driver.server.rows("DROP DATABASE other")
        driver.use(patterns.uniform(5 * pool, 4 * pool, 2))

    return replace(plain, data=Data(load, plain.data.mb, writes=True), measured=measured)


def learning(pool_mb: int = 32) -> Load:
    """The count begins with the server, and ends after two pools."""
    pool = pool_mb * PAGES_PER_MB
    return replace(
        _uniform(pool_mb, "just started", "learning"),
        warm_up=lambda _: None,
        measured=lambda driver: driver.use(patterns.uniform(5 * pool, 2.5 * pool)),
    )
