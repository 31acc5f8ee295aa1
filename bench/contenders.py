"""The servers that are compared."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bench.options import Options
from bench.results import AT

Settings = Mapping[str, str | int]


@dataclass(frozen=True)
class Contender:
    name: str
    stock: bool = False  # built without the hook patch
    optional_patches: str = ""  # as for scripts/server
    revision: str = ""  # of the extension in git, if not the checkout's
    library: str = ""  # preloaded, and created as an extension
    settings: Settings = field(default_factory=dict)

    # SQL expressions that describe the sweep
    active: str = "true"
    batch_limit: str = "1"
    claims: str = "bench_hand()"  # adds to a hand so far
    waiting: str = "0"  # ticks claimed but not walked

    # Adds to the hand's cache line for counting one allocation
    adds_per_allocation: int = 1


STOCK = Contender("stock", stock=True)
STOCK_WITH_LIBRARY = Contender("stock", stock=True, library="clocksweep_batch")

ADVISOR_ON: Settings = {
    "clocksweep_batch.advisor": "on",
    "max_worker_processes": 1,
    "max_logical_replication_workers": 0,  # or their launcher would take the slot
}

# A background writer that is meant to write every dirty page before the sweep comes
TUNED_WRITER: Settings = {
    "bgwriter_delay": 10,
    "bgwriter_lru_maxpages": 1000,
    "bgwriter_lru_multiplier": 4,
    "bgwriter_flush_after": 0,
}


def ours(batch_size: int, name: str = "ours", **settings: str) -> Contender:
    return Contender(
        name,
        library="clocksweep_batch",
        settings={
            f"clocksweep_batch.{setting}": value
            for setting, value in {"batch_size": str(batch_size), **settings}.items()
        },
        active="(SELECT active FROM clocksweep_batch_status)",
        batch_limit="clocksweep_batch_size()",
        claims="(SELECT claims FROM clocksweep_batch_status)",
        waiting="(SELECT held_buffers + abandoned_buffers FROM clocksweep_batch_status)",
        adds_per_allocation=0,
    )


def unbounded(batch_size: int) -> Contender:
    return ours(batch_size, "unbounded", max_sweep_ticks="0")


def probation(options: Options) -> Contender:
    plain = ours(options.given_batch_size or 0, "on", probation="on")
    return replace(plain, active="(SELECT in_use FROM clocksweep_batch_probation)")


def at_revision(contender: Contender, revision: str) -> Contender:
    return replace(contender, name=f"{contender.name}{AT}{revision}", revision=revision)


def _rival(design: str, batch: int, partitions: int = 1) -> Contender:
    return Contender(
        design.replace("_", "-"),
        library="rival_sweeps",
        settings={"rival_sweeps.design": design, "rival_sweeps.partitions": partitions},
        batch_limit=str(batch),
        claims=f"bench_hand() / {batch}",
        waiting="rival_ticks_waiting()",
    )


POSTED = _rival("posted", 64)


def partitioned(sweepers: int) -> Contender:
    """With a partition for each backend that sweeps, so that it uses the whole pool."""
    return _rival("partitioned", 1, sweepers)


def rivals(sweepers: int) -> list[Contender]:
    return [POSTED, _rival("posted_drop", 64), partitioned(sweepers)]


def everyone(options: Options, sweepers: int) -> list[Contender]:
    return [STOCK, ours(options.batch_size), *([] if options.smoke else rivals(sweepers))]
