"""Tests of the statistics, of refusals and of clean-up; "make bench SMOKE=1" runs them."""

import math
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from bench import plan, processes, smoke, tracefile
from bench.options import BenchError, parse
from bench.results import Kind, Metric, Series, compare, median_interval


def rounds(*values: float) -> dict[int, float]:
    return dict(enumerate(values, 1))


class Statistics(unittest.TestCase):
    def test_interval_has_the_sign_tests_ranks(self) -> None:
        for count, ranks in {5: None, 6: (1, 6), 8: (1, 8), 9: (2, 8), 20: (6, 15)}.items():
            self.assertEqual(median_interval(range(count, 0, -1)), ranks)

    def test_pairing_sees_through_drift(self) -> None:
        stock = rounds(100, 200, 400, 50, 300, 70)
        ours = {number: value * 1.02 for number, value in stock.items()}
        self.assertEqual(compare(Kind.RATE, ours, stock).verdict, "faster")
        self.assertEqual(compare(Kind.TIME, ours, stock).verdict, "slower")
        self.assertEqual(str(compare(Kind.RATE, ours, stock)), "1.02 (1.02 to 1.02)")

    def test_noise_is_no_difference(self) -> None:
        comparison = compare(Kind.RATE, rounds(11, 12, 11, 13, 12, 9), rounds(*[10] * 6))
        self.assertEqual(comparison.verdict, "no detectable difference")

    def test_counts_are_plain_ratios_even_of_nothing(self) -> None:
        comparison = compare(Kind.COUNT, rounds(80, 0, 5), rounds(100, 0, 0))
        self.assertEqual(comparison.pairs, [0.8, 1, math.inf])

    def test_few_rounds_get_no_verdict(self) -> None:
        comparison = compare(Kind.RATE, rounds(*[99] * 5), rounds(*[1] * 9))
        self.assertEqual(comparison.verdict, "too few rounds to tell")


class Refusals(unittest.TestCase):
    def setUp(self) -> None:
        self.directory = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.directory)

    def assert_refused(self, message: str, **env: str) -> None:
        with self.assertRaisesRegex(BenchError, message):
            options = parse(
                {"BENCH_DIR": str(self.directory), "OUTPUT": str(self.directory), **env}
            )
            plan.check_resources(plan.choose(options), options)

    def test_variables(self) -> None:
        self.assert_refused('no workload "serch"; choose from .*search', WORKLOAD="serch")
        self.assert_refused('no contender "mine"', CONTENDERS="ours,mine")
        self.assert_refused(
            'no case "3GB"; choose from 128MB, 4GB, 8GB', WORKLOAD="search", CASE="3GB"
        )
        self.assert_refused("POOL_MB must be a multiple of 4", WORKLOAD="forecast", POOL_MB="10")
        self.assert_refused("SMOKE has its own cases", SMOKE="1", CASE="4GB")
        self.assert_refused('AGAINST names "--help", which is no commit', AGAINST="--help")
        with mock.patch("bench.revisions.commit", str):
            self.assert_refused("AGAINST needs a workload with", WORKLOAD="probation", AGAINST="a")
        self.assert_refused("ROUNDS must be a number from 1", ROUNDS="0")
        self.assert_refused("ROUNDS must be a whole number", ROUNDS="1.5")
        self.assert_refused("DURATION must be a number", DURATION="5s")

    def test_script(self) -> None:
        file = self.directory / "my script.sql"
        self.assert_refused("my script.sql.*SCRIPT: No such file", SCRIPT=str(file))
        self.assert_refused("needs a pgbench script", WORKLOAD="script")
        file.write_text("SELECT 1;", "utf-16")
        self.assert_refused("not UTF-8", SCRIPT=str(file))
        file.write_bytes(b"\xef\xbb\xbf\\set a 1\r\nSELECT :a;\r\n")
        self.assertEqual(parse({"SCRIPT": str(file)}).script, "\\set a 1\nSELECT :a;\n")

    def test_trace(self) -> None:
        self.assert_refused("needs a trace", WORKLOAD="trace")
        self.assert_refused("TRACE is for", WORKLOAD="search", TRACE="any")
        self.assert_refused("TRACE: it is not a file", TRACE=str(self.directory))
        packed = subprocess.check_output(["zstd"], input=b"1\n" * 100000)
        cases = {
            b"": "is empty",
            b"1\n\n2 x\n": "line 3 of .* not '2 x'",
            b"1,234": "line 1 .* with spaces between",
            b"-1": "line 1 .* in digits",
            b"1\n2 0": "line 2 .* count must be from 1",
            b"1 99999999999": "line 1 .* count must be from 1",
            b"1" * 2000: "line 1 .* longer than",
            b"0 60\n100 60": "line 2 .* at most 100 different pages",
            b"0 100\n" * 2001: "line 2001 .* at most 200,000 references",
            packed[:-3]: "cannot read",
        }
        file = self.directory / "my trace"
        with mock.patch.multiple(tracefile, MAX_PAGES=100, MAX_REFERENCES=200000):
            for content, message in cases.items():
                file.write_bytes(content)
                self.assert_refused(message, TRACE=str(file))

    def test_resources(self) -> None:
        with mock.patch("bench.plan._free_memory_mb", return_value=4096):
            self.assert_refused(r"search needs \d+ MB of memory, but 4096", WORKLOAD="search")
        with mock.patch("shutil.disk_usage", return_value=mock.Mock(free=300 * plan.MB)):
            self.assert_refused(r"needs \d+ MB of disk, but .* 300 MB", WORKLOAD="read_only")

    def test_earlier_results_are_kept(self) -> None:
        (self.directory / "results.csv").touch()
        self.assert_refused("already holds results")


class SmokeRanges(unittest.TestCase):
    def test_a_figure_that_is_wrong_or_missing_fails(self) -> None:
        metric = Metric("misses", Kind.NOTE)
        expected: smoke.Expected = {("trace", "8 MB", metric): {"ours": (4, 6)}}
        for case, message in ("8 MB", "is 7, not between 4 and 6"), ("new", "has no misses"):
            results = {Series("trace", case, 1, metric): {"ours": rounds(5, 7)}}
            with self.assertRaisesRegex(BenchError, message):
                smoke.check_ranges(expected, results, ())


class Traces(unittest.TestCase):
    def test_plain_and_compressed(self) -> None:
        text = b"\xef\xbb\xbf70 3 0 x\r\n\r\n 99999999999999\r\n71\t2"
        for content in text, subprocess.check_output(["zstd"], input=text):
            with tempfile.NamedTemporaryFile(buffering=0) as file:
                file.write(content)
                trace = tracefile.read(Path(file.name))
            self.assertEqual((list(trace.references), trace.pages), ([0, 1, 2, 3, 1, 2], 4))


class Processes(unittest.TestCase):
    def test_deadline_stops_children(self) -> None:
        with processes.child(["sleep", "30"], signal.SIGTERM) as process:
            with (
                self.assertRaisesRegex(BenchError, "a nap took over 1 s"),
                processes.deadline(1, "a nap"),
            ):
                process.wait()
            self.assertEqual(process.wait(10), -signal.SIGTERM)

    def test_child_ends_with_a_killed_harness(self) -> None:
        code = """if True:
            import os
            from bench.processes import child, unprivileged
            with child(["sleep", "30"], 15, **unprivileged()):
                os.kill(os.getpid(), 9)"""
        with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as harness:
            self.assertEqual(harness.wait(20), -signal.SIGKILL)
            # The child has the pipe open for as long as it lives.
            assert harness.stdout
            self.assertTrue(select.select([harness.stdout], [], [], 10)[0])
