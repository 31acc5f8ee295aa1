"""The advisor's worker, as the kernel and the server show it."""

import os
import re
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bench.processes import wait_for
from bench.server import Server

ACTIVITY = "FROM pg_stat_activity WHERE backend_type = 'clocksweep_batch advisor'"
STATISTICS_SECONDS = 0.25  # between its readings of the server's statistics


class Worker:
    def __init__(self, server: Server) -> None:
        """Waits for it to start."""
        wait_for("the advisor to start", lambda: server.rows(f"SELECT pid {ACTIVITY}"))
        self.server = server
        self.pid = int(server.number(f"SELECT pid {ACTIVITY}"))

    def _status(self, name: str) -> str:
        text = Path(f"/proc/{self.pid}/status").read_text()
        return str(re.findall(rf"(?m)^{name}:\s*(\S+)", text)[0])

    def cpu_seconds(self) -> float:
        return int(Path(f"/proc/{self.pid}/schedstat").read_text().split()[0]) / 1e9

    def private_mb(self) -> float:
        return int(self._status("RssAnon")) / 1024

    def naps(self) -> int:
        """How often it has gone to sleep."""
        return int(self._status("voluntary_ctxt_switches"))

    def wait_until_asleep(self) -> None:
        """A worker that is waiting for a CPU is not asleep."""
        wait_for("the advisor to sleep", lambda: self._status("State") != "R")

    def wait_for_look(self) -> None:
        """Return after a look at the pool that began after this call."""
        self.wait_until_asleep()
        before = self.naps()
        wait_for("the advisor to wake up", lambda: self.naps() > before)

    def wait_for_statistics(self) -> None:
        """Return once it has read what the backends have reported by now."""
        time.sleep(STATISTICS_SECONDS)
        self.wait_for_look()

    def _stop_if_waiting(self) -> bool:
        """Stopped anywhere else, it could hold a lock that our queries need."""
        self.wait_until_asleep()
        os.kill(self.pid, signal.SIGSTOP)
        wait_for("the advisor to stop", lambda: self._status("State") == "T")
        if self.server.rows(f"SELECT 1 {ACTIVITY} AND wait_event_type = 'Extension'"):
            return True
        os.kill(self.pid, signal.SIGCONT)
        return False

    @contextmanager
    def paused(self) -> Iterator[None]:
        try:
            wait_for("the advisor to stop between two looks", self._stop_if_waiting)
            yield
        finally:
            os.kill(self.pid, signal.SIGCONT)
        self.wait_until_asleep()
