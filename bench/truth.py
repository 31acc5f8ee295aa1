"""What a load really reads with another pool, found by restarting the server with it."""

from functools import partial

from bench.contenders import STOCK, Contender
from bench.driver import Counts, Driver
from bench.loads import Load
from bench.options import BenchError
from bench.workload import Figures, Trial


class Truth:
    """Its trials must run before those that ask for its counts."""

    def __init__(self, load: Load) -> None:
        if load.pool_mb % 4:
            raise BenchError(f"POOL_MB must be a multiple of 4 for the advisor, not {load.pool_mb}")
        self.load = load
        self._counts: dict[tuple[float, str], Counts] = {}

    def _find(self, factor: float, contender: Contender, driver: Driver) -> Figures:
        self._counts[factor, contender.name] = self.load.count(driver)
        yield from ()

    def trial(self, factor: float, groups: tuple[str, ...], contender: Contender = STOCK) -> Trial:
        find = partial(self._find, factor, contender)
        return self.load.trial(find, groups, factor=factor, only=contender)

    def factors(self) -> list[float]:
        """Those whose trials have run."""
        return sorted({float(factor) for factor, _ in self._counts})

    def counts(self, factor: float, contender: Contender = STOCK) -> Counts:
        return self._counts[factor, contender.name]
