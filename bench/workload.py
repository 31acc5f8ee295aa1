"""What a module in bench/workloads/ has to describe."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median

from bench.contenders import Contender, Settings
from bench.results import Kind, Metric
from bench.server import Server, Session

HIT_RATE = Metric("hit rate, %", Kind.PERCENT)
TICKS = Metric("ticks claimed per allocation", Kind.NOTE)
SHARED_WRITES = Metric("shared writes per allocation", Kind.NOTE)
BATCH_LIMIT = Metric("batch limit", Kind.NOTE)
WORST_SEARCH = Metric("worst single search, ms", Kind.TIME)
SLOWEST_QUERY = Metric("slowest one-row query, ms", Kind.TIME)
READS = Metric("pages read", Kind.COUNT)
FORECAST = Metric("reads, forecast", Kind.DETAIL)
TRUE_READS = Metric("reads, true", Kind.DETAIL)
FORECAST_ERROR = Metric("error of reads, %", Kind.DETAIL)
PROBATION_ERROR = Metric("error of reads_with_probation, %", Kind.NOTE)
CAVEAT_PREFIX = "caveat "

# The name of a case, its number of clients, and its figures
Figures = Iterator[tuple[str, int, dict[Metric, float]]]


def caveat(code: str) -> Metric:
    return Metric(CAVEAT_PREFIX + code, Kind.DETAIL)


@dataclass(frozen=True)
class Data:
    """A cluster, which is loaded once for all the trials that use it."""

    load: Callable[[Server], None]
    mb: int = 0
    writes: bool = False  # if so, each trial gets a fresh copy
    sparse: bool = False  # if so, it takes room in the kernel's cache, and none on disk
    standby: bool = False  # if so, trials run on a standby of that copy

    @property
    def contents(self) -> object:
        """Trials that write share a cluster with those that do not."""
        return self.load, self.standby


@dataclass(frozen=True)
class Trial:
    """What happens between one start of a server and its stop."""

    # Called with the server and a seed that all contenders of a round share.
    measure: Callable[[Server, int], Figures]
    pool_mb: int
    clients: int  # the most sessions that it opens
    settings: Settings = field(default_factory=dict)
    only: Contender | None = None  # runs it in place of the workload's contenders
    once: bool = False  # in the first round only
    cases: tuple[str, ...] = ()  # the words by which CASE can choose it
    data: Data | None = None  # in place of the workload's

    def all_settings(self) -> Settings:
        return {
            "shared_buffers": f"{self.pool_mb}MB",
            "max_connections": self.clients + 5,
            **self.settings,
        }


@dataclass(frozen=True)
class Workload:
    title: str
    contenders: Sequence[Contender]  # the first is the baseline
    trials: Sequence[Trial]
    rounds: int = 9
    load: Callable[[Server], None] = lambda server: None  # run once, on the baseline
    data_mb: int = 0  # about how much that loads
    writes: bool = False  # if so, each trial gets a fresh copy of the data
    wal_mb: int = 1024  # the most WAL that such a trial keeps
    modules: tuple[str, ...] = ()  # further PGXS directories to install

    def data_of(self, trial: Trial) -> Data:
        return trial.data or Data(self.load, self.data_mb, self.writes)


PAGES_PER_MB = 128


def size_name(mb: int) -> str:
    return f"{mb} MB" if mb % 1024 else f"{mb // 1024} GB"


def size_word(mb: int) -> str:
    return size_name(mb).replace(" ", "")


def create_table(server: Server, name: str, pages: int) -> None:
    """A table of exactly so many pages, with one row in each."""
    server.rows(
        f"""CREATE TABLE {name} WITH (fillfactor = 10) AS
        SELECT repeat('x', 500) FROM generate_series(1, {pages})"""
    )


def worst_search(session: Session) -> float:
    return median(session.number("SELECT bench_worst_search()") for _ in range(3))


class SweepMeter:
    """Counts what the sweep does from its creation on."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self.claims = server.claims()
        self.hand = server.number("SELECT bench_hand()")

    def figures(self, allocations: float) -> dict[Metric, float]:
        server = self.server
        figures = {BATCH_LIMIT: server.number(f"SELECT {server.contender.batch_limit}")}
        if allocations:
            claims = server.claims() - self.claims
            figures[TICKS] = (server.number("SELECT bench_hand()") - self.hand) / allocations
            figures[SHARED_WRITES] = claims / allocations + server.contender.adds_per_allocation
        return figures
