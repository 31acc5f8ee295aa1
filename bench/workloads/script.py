"""The user's own pgbench script, on pgbench's tables and whatever SETUP adds."""

from dataclasses import replace

from bench import pgbench
from bench.contenders import STOCK, ours
from bench.options import CPUS, BenchError, Options
from bench.processes import run
from bench.server import Server
from bench.workload import Workload


def workload(options: Options) -> Workload:
    if options.script is None:
        raise BenchError("WORKLOAD=script needs a pgbench script: set SCRIPT to its path")
    clients = options.clients or 2 * len(CPUS)
    job = pgbench.Pgbench(options, "own script", options.script, clients, own=True)
    plain = pgbench.workload(job, [STOCK, ours(options.batch_size)], 0.7)

    def load(server: Server) -> None:
        plain.load(server)
        if options.setup:
            psql = [str(server.bindir / "psql"), "-Xq", "-v", "ON_ERROR_STOP=1", "-f", "-"]
            run(*psql, server.conninfo, stdin=options.setup)
            server.rows("VACUUM ANALYZE")

    return replace(plain, load=load)
