"""The hardware, versions and settings of a run, in Markdown."""

import os
import platform
import subprocess
import time
from pathlib import Path

from bench import revisions
from bench.contenders import Settings
from bench.options import CPUS, TOP, Options
from bench.pgbench import perf_can_count
from bench.processes import run
from bench.server import BASE_SETTINGS
from bench.workload import Workload

LSCPU = [
    *("Model name", "CPU family", "Thread(s) per core", "Socket(s)"),
    *("NUMA node(s)", "L2 cache", "L3 cache", "Hypervisor vendor"),
]


def _settings(settings: Settings) -> str:
    return ", ".join(f"`{name}={value}`" for name, value in settings.items())


def _fields(text: str) -> dict[str, str]:
    pairs = (line.partition(":") for line in text.splitlines())
    return {name.strip(): value.strip() for name, _, value in pairs}


def _output(*command: str | Path) -> str:
    """For facts that a run can do without, such as a tarball's commit."""
    try:
        return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    except (OSError, subprocess.CalledProcessError):
        return "unknown"


def describe(options: Options, plan: dict[str, Workload], bindir: Path) -> str:
    cpu = _fields(run("env", "LC_ALL=C", "lscpu"))
    event = options.perf_event
    memory = _fields(Path("/proc/meminfo").read_text())
    facts: dict[str, str] = {
        "Started": time.strftime("%Y-%m-%d %H:%M %Z"),
        "Load average before": f"{os.getloadavg()[0]:.2f}",
        "CPUs used": str(len(CPUS)),
        **{name: cpu[name] for name in LSCPU if name in cpu},
        "Memory": f"{int(memory['MemTotal'].split()[0]) / 1024**2:.1f} GB",
        "Huge pages reserved": memory.get("HugePages_Total", "0"),
        "Kernel": f"{platform.system()} {platform.release().split('-')[0]} {platform.machine()}",
        "Server": run(bindir / "pg_config", "--version").strip(),
        "Configured with": f"`{run(bindir / 'pg_config', '--configure').strip()}`",
        "Compiler": f"gcc {_output('gcc', '-dumpfullversion')}",
        f"`perf stat` can count {event}": "yes" if perf_can_count(event) else "no",
        "Commit": _output("git", "-C", TOP, "describe", "--always", "--dirty"),
        **{f"Commit of {name}": revisions.commit(name) for name in options.revisions},
        "Settings of all servers": _settings(BASE_SETTINGS),
    }
    lines = ["# Environment", "", *(f"- {name}: {value}" for name, value in facts.items())]
    for name, workload in plan.items():
        lines += ["", f"## {name}", "", f"{workload.title}.  Rounds: {workload.rounds}.", ""]
        lines += dict.fromkeys(f"- {_settings(trial.all_settings())}" for trial in workload.trials)
        lines += [f"- {c.name}: {_settings(c.settings)}" for c in workload.contenders if c.settings]
    return "\n".join(lines) + "\n"
