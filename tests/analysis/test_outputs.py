import re

import pytest

from taucmd.analysis.outputs import Expected
from taucmd.errors import TauError

REPORT = """Tue Dec 29 03:47:{second} 2026: Starting
Num threads: {threads}
   Final Origin Energy =  {energy}
   checksum {checksum}
        MaxAbsDiff   = {residue}
Elapsed time         =       {elapsed} (s)
FOM                  =  {merit} (z/s)
"""
START = {"OMP_NUM_THREADS": "1"}


def report(**changes):
    usual = {"second": 28, "threads": 1, "energy": "1.4005090000001e+05", "checksum": 12345678901}
    return REPORT.format(**usual | {"residue": 5e-12, "elapsed": 0.12, "merit": 748.8} | changes)


def expected(outputs=None, lines=None, tolerance=1e-9):
    outputs = outputs or [report(), report(merit=731.2)]
    return Expected(outputs, START, lines and re.compile(lines), tolerance)


def test_times_echoes_and_round_off_are_no_difference():
    other = report(second=31, threads=4, elapsed=0.04, merit=2000.1, energy="1.4005090000002D+05")
    assert expected().difference(other, {"OMP_NUM_THREADS": "4"}) == ""
    assert [line.split()[0] for line in expected().partly_compared] == ["Tue", "Elapsed", "FOM"]


@pytest.mark.parametrize(
    ("output", "said"),
    [
        (report(energy="1.400510e+05"), "printed 'Final Origin Energy = 1.400510e+05' in place"),
        (report(energy="nan"), "= nan"),
        (report(checksum=12345678902), "checksum 12345678902"),
        (report(residue=6e-12), "MaxAbsDiff"),
        (report(threads=3), "Num threads: 3"),
        (report() + "warning", "also printed 'warning'"),
        ("", "did not print"),
    ],
)
def test_anything_else_is_one(output, said):
    assert said in expected().difference(output, {"OMP_NUM_THREADS": "4"})


@pytest.mark.parametrize(
    "line", ["sum {}", "at the final time, energy = {}", "speed {} m/s", "{} steps", "mass {}.5"]
)
def test_a_result_is_not_taken_for_a_time_or_an_echo(line):
    assert expected([line.format(1)] * 2).difference(line.format(4), {"OMP_NUM_THREADS": "4"})


def test_chosen_lines_are_compared_whole_and_alone():
    chosen = expected(lines="Energy|checksum")
    assert chosen.difference(report(residue=1e-11, threads=9), START) == ""
    assert chosen.difference(report(checksum=1), START)
    assert expected(lines="Elapsed").difference(report(elapsed=0.13), START)
    assert not expected(lines="Energy", tolerance=1e-3).difference(report(energy=140051.0), START)


def test_ranks_that_print_in_any_order_are_still_compared():
    either = expected(["rank 0 sum 5\nrank 1 sum 7", "rank 1 sum 7\nrank 0 sum 5"])
    assert either.difference("rank 1 sum 7\nrank 0 sum 5", START) == ""
    assert either.difference("rank 1 sum 8\nrank 0 sum 5", START)


@pytest.mark.parametrize(
    ("outputs", "lines", "said"),
    [
        ([""], None, "no result to compare"),
        (["took 3 s"], None, "no result to compare"),
        (["sum 0.31", "sum 0.77"], None, "no result to compare"),
        (["n 5 sum 1.0000001", "n 5 sum 1.0000002"], None, "--tolerance"),
        (["a", "a\nb"], None, "--check-lines"),
        (["sum 1"], "energy", "no line"),
    ],
)
def test_a_check_that_would_check_nothing_is_refused(outputs, lines, said):
    with pytest.raises(TauError, match=said):
        expected(outputs, lines)
