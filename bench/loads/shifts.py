"""Loads on tables of rows, in which look-ups take turns with scans."""

from functools import cache

from bench.driver import STEP, Driver
from bench.loads import Load, repeated
from bench.server import Server
from bench.workload import PAGES_PER_MB, Data

# Sizes are for this pool, and are scaled to any other.
BUFFERS = 4096
ROWS = {"big": 400_000, "old": 1800, "night": 2000, "long_night": 3000}

CREATE = """CREATE TABLE {table} (id int PRIMARY KEY, n int, pad text) WITH (fillfactor = {fill});
    INSERT INTO {table} SELECT generate_series(1, {rows}), 0, repeat('x', {width})"""
KEYS = "(SELECT ceil({key})::int AS wanted FROM generate_series(1, %s::int) OFFSET 0) AS keys"
LOOK_UP = f"SELECT count((SELECT n FROM {{table}} WHERE id = wanted)) FROM {KEYS}"
JOIN = """SELECT count(*) FROM night JOIN big USING (n)
    WHERE big.id BETWEEN %s::int AND %s::int AND big.pad = night.pad"""
BY_INDEX = "SELECT count((SELECT n FROM old WHERE id = k)) FROM generate_series(1, %s::int) AS k"


@cache
def _tables(scale: float) -> Data:
    """The big table has 30 rows in a page, and the others one."""

    def load(server: Server) -> None:
        for table, rows in ROWS.items():
            fill, width = (90, 200) if table == "big" else (10, 500)
            server.rows(CREATE.format(table=table, rows=int(scale * rows), fill=fill, width=width))
        server.rows("VACUUM (FREEZE, ANALYZE)")

    return Data(load, int(200 * scale))


def with_scans(pool_mb: int) -> list[Load]:
    pool = pool_mb * PAGES_PER_MB
    scale = pool / BUFFERS
    rows = {table: int(scale * count) for table, count in ROWS.items()}

    def look_up(driver: Driver, table: str, count: int, key: str = "{} * random()") -> None:
        query = LOOK_UP.format(table=table, key=key.format(rows[table]))
        driver.repeat(query, int(scale * count), int(STEP * pool))

    def read(driver: Driver, table: str, query: str, *parameters: int) -> None:
        driver.sessions[0].rows(query, *parameters)
        driver.pace(rows[table], 0)

    def old_table(number: int, driver: Driver) -> None:
        if number == 0:
            look_up(driver, "old", 200)
            look_up(driver, "big", 30_000)
        look_up(driver, "big", 500)
        if number % 30 == 0:
            read(driver, "old", BY_INDEX, rows["old"])
        read(driver, "old", "SELECT sum(n) FROM old")

    def joins(_number: int, driver: Driver) -> None:
        look_up(driver, "big", 150_000, "{} ^ random()")
        look_up(driver, "night", 6000)
        for first in range(0, rows["big"], rows["big"] // 40):
            read(driver, "night", JOIN, first, first + rows["big"] // 40)

    def look_ups(_number: int, driver: Driver) -> None:
        look_up(driver, "big", 150_000, "{} ^ random()")
        for _ in range(40):
            look_up(driver, "long_night", 500)
            read(driver, "long_night", "SELECT sum(n) FROM long_night")

    return [
        Load(name, case, pool_mb, _tables(scale), *phases)
        for name, case, phases in [
            ("an old table, scanned and read by index", "old_table", repeated(old_table, 60, 120)),
            ("Zipf by day, joins by night", "joins", repeated(joins, 1, 3)),
            ("Zipf by day, a scanned table by night", "nights", repeated(look_ups, 1, 3)),
        ]
    ]
