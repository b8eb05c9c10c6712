import numpy as np

from taucmd.analysis.causes import shift
from taucmd.analysis.runs import Run
from taucmd.analysis.sequential import Ratio
from taucmd.data.functions import CORE_WAIT, Function, Role
from taucmd.data.record import TrialRecord

ROLES = {"MPI_Wait": Role.MPI, CORE_WAIT.name: Role.CORE_WAIT}


def runs(random, times, unprofiled=0):
    """On a machine whose speed varies by a fifth."""
    found = []
    for speed in np.exp(random.normal(0, 0.2, 10)):
        functions = {
            Function(name, role=ROLES.get(name, Role.CODE)): speed * random.normal(seconds, 0.004)
            for name, seconds in times.items()
        }
        elapsed = sum(functions.values()) + speed * unprofiled
        found.append(Run("0", TrialRecord(settings={"target": {}}), elapsed, 1, functions, {}))
    return found


def causes(before, after, ratio, unprofiled=0, side_by_side=True):
    random = np.random.default_rng(1)
    found = shift(runs(random, before), runs(random, after, unprofiled), ratio, side_by_side)
    return [each.name for each in found.causes]


def test_five_percent_shows_through_a_noisy_machine():
    ratio = Ratio(1.05, (1.02, 1.08))
    assert causes({"large": 0.9, "small": 0.1}, {"large": 0.9, "small": 0.15}, ratio) == ["small"]
    assert causes({"large": 0.9, "small": 0.1}, {"large": 0.95, "small": 0.1}, ratio) == ["large"]


def test_an_overstated_ratio_does_not_blame_the_largest_function():
    ratio = Ratio(1.15, (1.03, 1.27))
    assert causes({"large": 0.9, "small": 0.1}, {"large": 0.9, "small": 0.15}, ratio) == ["small"]


def test_code_is_named_before_the_wait_that_it_causes():
    before, after = {"solve": 0.5, "MPI_Wait": 0.5}, {"solve": 0.7, "MPI_Wait": 0.8}
    assert causes(before, after, Ratio(1.5, (1.45, 1.55))) == ["solve", "MPI_Wait"]


def test_no_function_is_blamed_for_a_wait_for_a_core_or_a_slower_machine():
    ratio = Ratio(1.4, (1.3, 1.5))
    calm, busy = ({"solve": 0.9, CORE_WAIT.name: wait} for wait in (0.1, 0.5))
    for side_by_side in (False, True):
        assert causes(calm, busy, ratio, side_by_side=side_by_side) == [CORE_WAIT.name]
    assert causes({"a": 0.7, "b": 0.3}, {"a": 0.98, "b": 0.42}, ratio, side_by_side=False) == []


def test_time_outside_the_profile_has_no_function():
    assert causes({"solve": 1}, {"solve": 1}, Ratio(1.2, (1.15, 1.25)), unprofiled=0.2) == []
