"""Child processes that end with the harness, and deadlines for waiting on them."""

import ctypes
import os
import pwd
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bench.options import BenchError

PR_SET_PDEATHSIG = 1
STOP_SECONDS = 60

_prctl = ctypes.CDLL(None).prctl
_children: dict["subprocess.Popen[bytes]", signal.Signals] = {}


def unprivileged() -> dict[str, Any]:
    """Arguments of Popen for the programs that refuse to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def run(*command: str | Path, stdin: str = "", **popen: Any) -> str:
    """Run a program to its end and return its output."""
    done = subprocess.run(
        command, input=stdin, capture_output=True, text=True, check=False, **popen
    )
    if done.returncode != 0:
        raise BenchError(f'"{" ".join(map(str, command))}" failed:\n{done.stderr.rstrip()}')
    return str(done.stdout)


@contextmanager
def child(
    command: Sequence[str], stop: signal.Signals, **popen: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    """A program that gets the signal when the block ends, or the harness is killed."""
    # Popen changes the user first, which would otherwise cancel the request.
    # No other thread runs when we start a program.
    ask = partial(_prctl, PR_SET_PDEATHSIG, ctypes.c_ulong(stop))
    process = subprocess.Popen(command, preexec_fn=ask, **popen)  # noqa: PLW1509
    _children[process] = stop
    try:
        yield process
    finally:
        del _children[process]
        process.send_signal(stop)
        try:
            process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            raise BenchError(f'"{command[0]}" did not stop within {STOP_SECONDS} s') from None


@contextmanager
def deadline(seconds: int, what: str) -> Iterator[None]:
    """Bound all the waits of a block at once.  It does not nest."""

    def expire(*_: object) -> None:
        # Threads that wait for a query return only when their server has gone.
        for process, stop in _children.items():
            process.send_signal(stop)
        raise BenchError(f"{what} took over {seconds} s; BENCH_TIMEOUT allows more")

    signal.signal(signal.SIGALRM, expire)
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)


def wait_for(what: str, condition: Callable[[], object], seconds: float = 60) -> None:
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > end:
            raise BenchError(f"waited {seconds} s in vain for {what}")
        time.sleep(0.002)
