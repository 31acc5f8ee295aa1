"""Tests of the harness's statistics and refusals; "make bench SMOKE=1" runs them."""

import shutil
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from bench import plan
from bench.options import BenchError, parse
from bench.results import Kind, compare, median_interval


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

    def test_resources(self) -> None:
        with mock.patch("bench.plan._free_memory_mb", return_value=4096):
            self.assert_refused(r"search needs \d+ MB of memory, but 4096", WORKLOAD="search")
        with mock.patch("shutil.disk_usage", return_value=mock.Mock(free=300 * plan.MB)):
            self.assert_refused(r"needs \d+ MB of disk, but .* 300 MB", WORKLOAD="read_only")

    def test_earlier_results_are_kept(self) -> None:
        (self.directory / "results.csv").touch()
        self.assert_refused("already holds results")
