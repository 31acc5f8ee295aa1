"""Loads that do the same on any server and with any pool, so that their reads can be compared."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from bench.contenders import Contender, Settings
from bench.driver import Counts, Driver
from bench.server import Server
from bench.workload import Data, Figures, Trial

Phase = Callable[[Driver], None]


def repeated(step: Callable[[int, Driver], None], warm_up: int, count: int) -> tuple[Phase, Phase]:
    """The two phases of a load that consists of numbered steps."""

    def run(numbers: range, driver: Driver) -> None:
        for number in numbers:
            step(number, driver)

    return partial(run, range(warm_up)), partial(run, range(warm_up, warm_up + count))


@dataclass(frozen=True)
class Load:
    name: str
    case: str  # the word by which CASE chooses it
    pool_mb: int  # that it was sized for
    data: Data
    warm_up: Phase
    measured: Phase
    clients: int = 1
    settings: Settings = field(default_factory=dict)

    def count(self, driver: Driver) -> Counts:
        """Run it, and return what the measured phase added to the statistics."""
        self.warm_up(driver)
        before = driver.counts()
        self.measured(driver)
        return driver.counts().since(before)

    def trial(
        self,
        measure: Callable[[Driver], Figures],
        groups: tuple[str, ...],
        settings: Settings | None = None,
        factor: float = 1,
        only: Contender | None = None,
    ) -> Trial:
        """One round is enough, since the load is always the same."""

        def drive(server: Server, _seed: int) -> Figures:
            return measure(Driver(server, self.clients))

        return Trial(
            drive,
            int(factor * self.pool_mb),
            2 * self.clients,  # the driver's sessions, and those that the load opens
            {**self.settings, **(settings or {})},
            only,
            once=True,
            cases=(*groups, self.case),
            data=self.data,
        )
