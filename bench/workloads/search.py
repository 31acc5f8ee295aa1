"""The search for a victim and nothing else, timed inside the server, or counted in instructions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from functools import partial

from bench.contenders import POSTED, STOCK, ours, partitioned
from bench.options import CPUS, BenchError, Options
from bench.results import Kind, Metric
from bench.server import Server, Session, together
from bench.workload import (
    PAGES_PER_MB,
    SHARED_WRITES,
    TICKS,
    WORST_SEARCH,
    Figures,
    SweepMeter,
    Trial,
    Workload,
    size_name,
    size_word,
    worst_search,
)

SEARCHES = Metric("million searches per second", Kind.RATE)
INSTRUCTIONS = Metric("instructions per search", Kind.COUNT)

POOLS_MB = [128, 4096, 8192]
TICKS_PER_SEARCH = [1, 2, 6]

# Searches before the timing, at least; enough for the count of ticks to settle
WARM_UP = 32768

# A process maps ahead until it has taken this many pools of victims.
MAPPING_POOLS = 3

# Searches under callgrind; enough to hide what it costs to call the loop
COUNTED = 131072


def case_name(pool_mb: int, ticks: int) -> str:
    return f"{size_name(pool_mb)}, {ticks} tick{'s' * (ticks > 1)}"


def check_ticks(server: Server, taken: float, wanted: int) -> None:
    if abs(taken / wanted - 1) > 0.1:
        raise BenchError(f"{server.contender.name} took {taken:.2f} ticks per search, not {wanted}")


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
    check_ticks(server, figures[TICKS], ticks)
    return {SEARCHES: sum(rate for rate, _ in rows) / 1e6, **figures}


def old_sessions(server: Server, count: int, pool_mb: int) -> list[Session]:
    """They have mapped the descriptors, and have taken too many victims to map ahead."""
    sessions = server.pinned_sessions(count)
    for session in sessions:
        session.rows("SELECT bench_set_usage(0, 0, 0)")
        session.rows("SELECT bench_search(0, now(), 0, %s)", MAPPING_POOLS * pool_mb * PAGES_PER_MB)
    return sessions


def check_whole_pool(server: Server, sessions: Sequence[Session], buffers: int) -> None:
    """A sweep of part of the pool would be quicker, and would waste the rest."""
    server.rows("SELECT bench_set_usage(1, 1, 0)")
    for session in sessions:
        session.rows("SELECT bench_search(0, now(), 0, %s)", buffers // len(sessions))
    if unswept := server.number("SELECT bench_count_unswept()"):
        raise BenchError(
            f"{server.contender.name} never visited {unswept:.0f} of {buffers} buffers "
            f"with {len(sessions)} of its backends sweeping"
        )


def measure(pool_mb: int, most: int, seconds: float, server: Server, seed: int) -> Figures:
    sessions = old_sessions(server, most, pool_mb)
    for backends in sorted({*(2**power for power in range(most.bit_length())), most}):
        sweepers = sessions[:backends]
        for session in sweepers:
            session.rows(f"SET rival_sweeps.partitions = {backends}")  # others ignore it
        for ticks in TICKS_PER_SEARCH:
            yield (
                case_name(pool_mb, ticks),
                backends,
                search(server, sweepers, ticks, seconds, seed),
            )
        check_whole_pool(server, sweepers, pool_mb * PAGES_PER_MB)
    yield f"{size_name(pool_mb)}, worst", 1, {WORST_SEARCH: worst_search(sessions[0])}


def count_instructions(pool_mb: int, server: Server, seed: int) -> Figures:
    """Those of StrategyGetBuffer(), and the few of the probe's loop around it."""
    contender, dumps = server.contender, server.scratch / "callgrind"
    callgrind = [
        *("valgrind", "--quiet", "--vgdb=no", "--tool=callgrind", f"--callgrind-out-file={dumps}"),
        *("--toggle-collect=bench_search", "--dump-after=bench_search"),
    ]
    progress = f"SELECT bench_hand() AS hand, {contender.claims} AS claims"
    # Each case's name, and the lowest and highest usage count at its start
    cases = [(case_name(pool_mb, ticks), 0, ticks - 1) for ticks in TICKS_PER_SEARCH]
    cases.append((f"{size_name(pool_mb)}, all hot", 5, 5))
    warm_up = max(WARM_UP, MAPPING_POOLS * pool_mb * PAGES_PER_MB)
    statements = []
    for _, lowest, highest in cases:
        searches = f"SELECT allocations FROM bench_search({highest}, 'epoch', 0, {{}})"
        statements += [f"SELECT bench_set_usage({lowest}, {highest}, {seed})", progress]
        statements += [searches.format(warm_up), progress, searches.format(COUNTED), progress]
    output = server.rerun_alone(callgrind, statements)

    def column(name: str) -> list[int]:
        return [int(value) for value in re.findall(rf'{name} = "([0-9]+)"', output)]

    hands, claims = column("hand"), column("claims")
    for index, (name, _, highest) in enumerate(cases):
        # Each case has made two calls, the first to warm up, and three reports of progress.
        call, report = 2 * index + 1, 3 * index + 2
        count = column("allocations")[call]
        dump = dumps.with_suffix(f".{call + 1}").read_text()
        figures = {
            INSTRUCTIONS: int(re.findall(r"(?m)^totals: ([0-9]+)", dump)[0]) / count,
            TICKS: (hands[report] - hands[report - 1]) / count,
            SHARED_WRITES: (claims[report] - claims[report - 1]) / count
            + contender.adds_per_allocation,
        }
        check_ticks(server, figures[TICKS], highest + 1)
        yield f"{name}, callgrind", 1, figures


def workload(options: Options) -> Workload:
    most = options.clients or (2 if options.smoke else len(CPUS))
    seconds = options.duration or (0.02 if options.smoke else 0.06)
    pools = [options.pool_mb] if options.pool_mb else [128] if options.smoke else POOLS_MB
    trial = partial(Trial, clients=most, settings={"bgwriter_lru_maxpages": 0})
    counted = trial(
        partial(count_instructions, pools[0]), pools[0], once=True, cases=("instructions",)
    )
    return Workload(
        f"The victim search alone, {seconds} s for each case",
        # Without commits, posted-drop would be the same as posted.
        [STOCK, ours(options.batch_size), ours(1, "ours-1"), POSTED, partitioned(1)],
        [
            *(
                trial(partial(measure, mb, most, seconds), mb, cases=("timed", size_word(mb)))
                for mb in pools
            ),
            replace(counted, only=ours(options.batch_size)) if options.smoke else counted,
        ],
        # Many short ones, since a virtual machine's CPUs move about.
        rounds=15,
    )
