"""Seeded searches of made-up programs. benchmarks/tuning.py has many more of them."""

import json
import os
import subprocess
import sys

from harness import ROOT

from taucmd.analysis import search
from taucmd.analysis.variants import Space

# In a process with one thread for linear algebra, as `tau` has: more would only spin.
SIMULATE = """
import json, landscapes
found = {k.__name__: landscapes.compared(k, landscapes.SPACE_48, 0.03, 4) for k in landscapes.KINDS}
print(json.dumps({name: [vars(each) for each in cases] for name, cases in found.items()}))
"""


def test_it_comes_within_3_percent_in_a_quarter_of_a_sweeps_runs():
    """Under this noise a sweep needs three repeats of each variant to be right as often, and it
    confirms nothing. With its race, a search takes a quarter of the usual five repeats."""
    printed = subprocess.run(
        [sys.executable, "-c", SIMULATE],
        cwd=ROOT / "benchmarks",
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        check=True,
    )
    by_kind = json.loads(printed.stdout)
    cases = [case for kind in by_kind.values() for case in kind]
    assert sum(case["loss"] <= 0.03 for case in cases) >= 0.85 * len(cases)
    assert all(sum(case["loss"] <= 0.03 for case in kind) >= 2 for kind in by_kind.values())
    assert max(case["loss"] for case in cases) < 0.15
    assert sum(case["search_runs"] for case in cases) <= len(cases) * 3 * 48 / 4
    assert sum(case["search_runs"] + case["race_runs"] for case in cases) <= len(cases) * 5 * 48 / 4


def searched(space, seconds_of):
    evidence = search.Evidence([(0, seconds_of(space.values(0)))] * 2)
    while (advice := search.advise(space, evidence, seed=1)).next is not None:
        if seconds := seconds_of(space.values(advice.next)):
            evidence.times.append((advice.next, seconds))
        else:
            evidence.failed.add(advice.next)
    return space.values(advice.leader), evidence


def test_a_small_space_is_tried_whole_and_its_losers_once():
    times = {"a": 5, "b": 9, "c": 1, "d": 7}
    best, evidence = searched(Space({"x": [*times]}), lambda values: times[values["x"]])
    runs = [variant for variant, _ in evidence.times]
    assert (best, runs.count(1), runs.count(3)) == ({"x": "c"}, 1, 1)


def test_a_value_that_never_works_is_given_up():
    space = Space({"how": ["safe", "broken"], "n": [*"12345678"]})
    best, evidence = searched(space, lambda v: v["how"] == "safe" and 9 - int(v["n"]))
    assert best == {"how": "safe", "n": "8"}
    assert search.hopeless_values(space, evidence) == [("how", "broken")]
    assert len(evidence.failed) < 8
