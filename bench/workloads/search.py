"""The search for a victim and nothing else, timed inside the server."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, timezone
from functools import partial

from bench.contenders import PARTITIONED, POSTED, STOCK, ours
from bench.options import CPUS, BenchError, Options
from bench.results import Kind, Metric
from bench.server import Server, Session, together
from bench.workload import (
    TICKS,
    WORST_SEARCH,
    SweepMeter,
    Trial,
    Workload,
    size_name,
    size_word,
    worst_search,
)

SEARCHES = Metric("million searches per second", Kind.RATE)

# Searches before the timing, at least; enough for the count of ticks to settle
WARM_UP = 32768


def search(
    server: Server, sessions: Sequence[Session], ticks: int, seconds: float, seed: int
) -> dict[Metric, float]:
    server.rows("SELECT bench_set_usage(0, %s, %s)", ticks - 1, seed)
    meter = SweepMeter(server)

    # A crowd takes longer to set off, and each member gets less done.
    start = datetime.now(timezone.utc) + timedelta(milliseconds=10 + 2 * len(sessions))
    seconds *= 1 + len(sessions) // 32
    query = "SELECT * FROM bench_search(%s, %s, %s, %s)"
    arguments = ticks - 1, start, seconds, WARM_UP // len(sessions)
    rows = together(sessions, lambda _, each: each.rows(query, *arguments)[0])

    figures = meter.figures(sum(count for _, count in rows))
    if abs(figures[TICKS] / ticks - 1) > 0.1:
        raise BenchError(
            f"{server.contender.name} took {figures[TICKS]:.2f} ticks per search, not {ticks}"
        )
    return {SEARCHES: sum(rate for rate, _ in rows) / 1e6, **figures}


def measure(
    pool: str, most: int, seconds: float, server: Server, seed: int
) -> Iterator[tuple[str, int, dict[Metric, float]]]:
    sessions = server.pinned_sessions(most)
    for session in sessions:
        session.rows("SELECT bench_set_usage(0, 0, 0)")  # maps the descriptors' pages

    for backends in sorted({*(2**power for power in range(most.bit_length())), most}):
        for ticks in (1, 2, 6):
            case = f"{pool}, {ticks} tick{'s' * (ticks > 1)}"
            yield case, backends, search(server, sessions[:backends], ticks, seconds, seed)
    yield f"{pool}, worst", 1, {WORST_SEARCH: worst_search(sessions[0])}


def workload(options: Options) -> Workload:
    most = options.clients or (2 if options.smoke else len(CPUS))
    seconds = options.duration or (0.02 if options.smoke else 0.06)
    pools = [options.pool_mb] if options.pool_mb else [128] if options.smoke else [128, 4096]
    return Workload(
        f"The victim search alone, {seconds} s for each case",
        # Without commits, posted-drop would be the same as posted.
        [STOCK, ours(options.batch_size), ours(1, "ours-1"), POSTED, PARTITIONED],
        [
            Trial(
                partial(measure, size_name(mb), most, seconds),
                pool_mb=mb,
                clients=most,
                settings={"bgwriter_lru_maxpages": 0},
                cases=(size_word(mb),),
            )
            for mb in pools
        ],
        # Many short ones, since a virtual machine's CPUs move about.
        rounds=15,
    )
