"""Building, starting and talking to throw-away servers."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import psycopg

from bench.contenders import STOCK, Contender, Settings
from bench.options import CPUS, TOP, BenchError
from bench.processes import child, run, unprivileged

T = TypeVar("T")
Process = subprocess.Popen[bytes]

# Keep the disk and background jobs out of the figures, and MaxBackends small:
# it caps the batch size.
BASE_SETTINGS: Settings = {
    "listen_addresses": "",
    "autovacuum": "off",
    "autovacuum_worker_slots": 1,
    "max_worker_processes": 0,
    "max_wal_senders": 0,
    "wal_level": "minimal",
    "fsync": "off",
    "checkpoint_timeout": "1d",
}

REPLICATION: Settings = {"wal_level": "replica", "max_wal_senders": 1, "max_connections": 10}


@cache
def build(stock: bool, optional_patches: str, modules: tuple[str, ...]) -> Path:
    """Return the directory of a server's programs."""
    done = subprocess.run(
        [str(TOP / "scripts/server"), *(["--stock"] if stock else []), *modules],
        env={**os.environ, "OPTIONAL_PATCHES": optional_patches},
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        raise BenchError("could not build a server")
    return Path(done.stdout.splitlines()[-1]).parent


class Session:
    def __init__(self, conninfo: str) -> None:
        self.connection = psycopg.connect(conninfo, autocommit=True)

    def rows(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        cursor = self.connection.execute(query, parameters or None)
        return cursor.fetchall() if cursor.description else []

    def number(self, query: str, *parameters: object) -> float:
        return float(self.rows(query, *parameters)[0][0])


class Server(Session):
    """A running server, and a first session with it."""

    def __init__(
        self, contender: Contender, bindir: Path, sockets: Path, postmaster: Process
    ) -> None:
        self.contender = contender
        self.bindir = bindir
        self.scratch = sockets  # a private directory for small files
        self.postmaster = postmaster
        self.pid = postmaster.pid
        self.conninfo = psycopg.conninfo.make_conninfo(
            host=str(sockets), port=5432, user="bench", dbname="postgres"
        )
        self.primary = self  # another server, if this is a standby
        self.startup_seconds = 0.0
        self.cleanup = ExitStack()
        super().__init__(self.conninfo)
        self.cleanup.callback(self.connection.close)

    def sessions(self, count: int) -> list[Session]:
        """Open more sessions, which last as long as the server."""
        sessions = [Session(self.conninfo) for _ in range(count)]
        for session in sessions:
            self.cleanup.callback(session.connection.close)
        return sessions

    def pinned_sessions(self, count: int) -> list[Session]:
        """The same, with their backends dealt out to the CPUs."""
        sessions = self.sessions(count)
        for index, session in enumerate(sessions):
            os.sched_setaffinity(session.connection.info.backend_pid, {CPUS[index % len(CPUS)]})
        return sessions

    def claims(self) -> float:
        return self.number(f"SELECT {self.contender.claims}")

    def stop(self) -> None:
        self.postmaster.send_signal(signal.SIGINT)
        self.postmaster.wait()

    def rerun_alone(self, tool: Sequence[str], statements: Sequence[str]) -> str:
        """Stop, run again in single-user mode under a tool, and return the output."""
        self.stop()
        assert isinstance(self.postmaster.args, list)
        program, *arguments = self.postmaster.args
        command = [*tool, program, "--single", *arguments, "--exit_on_error=on", "postgres"]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        with child(command, signal.SIGKILL, cwd="/", **pipes, **unprivileged()) as process:
            output, errors = process.communicate("".join(f"{s}\n" for s in statements).encode())
        if process.returncode != 0:
            raise BenchError(f"{self.contender.name} failed under {tool[0]}:\n{errors.decode()}")
        return output.decode()


def together(sessions: Sequence[Session], job: Callable[[int, Session], T]) -> list[T]:
    """Call job(index, session) for all sessions at once."""
    with ThreadPoolExecutor(len(sessions)) as threads:
        return list(threads.map(job, range(len(sessions)), sessions))


@dataclass(frozen=True)
class Site:
    """Where clusters live."""

    directory: Path
    sockets: Path

    def run(self, *command: str | Path) -> str:
        return run(*command, cwd=self.directory, **unprivileged())

    @contextmanager
    def copy(self, data: Path, name: str) -> Iterator[Path]:
        self.run("cp", "-a", data, self.directory / name)
        yield self.directory / name
        shutil.rmtree(self.directory / name)

    @contextmanager
    def start(
        self, contender: Contender, bindir: Path, data: Path, settings: Settings
    ) -> Iterator[Server]:
        settings = {**BASE_SETTINGS, **settings, **contender.settings}
        log = self.directory / "server.log"
        command = [
            *(f"{bindir}/postgres", "-D", str(data), "-k", str(self.sockets), "-p", "5432"),
            f"--shared_preload_libraries={contender.library}",
            *(f"--{name}={value}" for name, value in settings.items()),
        ]
        began = time.perf_counter()
        popen = {"cwd": "/", "start_new_session": True, **unprivileged()}
        with (
            log.open("w") as output,
            child(command, signal.SIGQUIT, stderr=output, **popen) as process,
        ):
            while "ready to accept" not in log.read_text():
                if process.poll() is not None:
                    raise BenchError(f"{contender.name} did not start:\n{log.read_text()}")
                time.sleep(0.002)
            server = Server(contender, bindir, self.sockets, process)
            server.startup_seconds = time.perf_counter() - began
            with server.cleanup:
                _check(server, settings)
                yield server
            server.stop()

    @contextmanager
    def start_standby(
        self, contender: Contender, bindir: Path, data: Path, settings: Settings
    ) -> Iterator[Server]:
        """The data must have been loaded with REPLICATION.  A copy of it becomes the primary."""
        upstream = Site(self.directory / "primary", self.sockets / "primary")
        self.run("mkdir", "-p", upstream.directory, upstream.sockets)
        with (
            upstream.copy(data, "copy") as copy,
            upstream.start(STOCK, bindir, copy, {**REPLICATION, "wal_keep_size": "1GB"}) as primary,
        ):
            self.run("touch", data / "standby.signal")
            settings = {**settings, **REPLICATION, "primary_conninfo": primary.conninfo}
            with self.start(contender, bindir, data, settings) as standby:
                standby.primary = primary
                yield standby


def _create_extension(server: Server, name: str) -> None:
    """Contenders share a cluster, so another revision may have left its version there."""
    query = (
        "SELECT installed_version = default_version FROM pg_available_extensions WHERE name = %s"
    )
    if server.rows(query, name) != [(True,)]:
        server.rows(f"DROP EXTENSION IF EXISTS {name}; CREATE EXTENSION {name}")


def _check(server: Server, settings: Settings) -> None:
    """Make sure that we are about to measure what we think we are."""
    contender = server.contender
    if contender.library:
        _create_extension(server, contender.library)
    unknown = set(settings) - {name for (name,) in server.rows("SELECT name FROM pg_settings")}
    if unknown:
        raise BenchError(f"{contender.name} has no setting {', '.join(sorted(unknown))}")
    if not server.number(f"SELECT {contender.active}"):
        raise BenchError(f"the sweep of {contender.name} is not active")
