"""Simulated races, looked at after every round."""

import numpy as np
import pytest
from scipy import stats

from taucmd.analysis.sequential import FEWEST_ROUNDS, lie_above, ratio_of

# Each gives the times of so many runs of one program, in the order in which they ran.
MACHINES = {
    "noise": lambda random, runs: np.exp(random.normal(0, 0.03, runs)),
    "drift": lambda random, runs: np.linspace(1, 1.5, runs) + random.normal(0, 0.002, runs),
    "wandering": lambda random, runs: np.exp(np.cumsum(random.normal(0, 0.03, runs))),
    "outliers": lambda random, runs: 1 + 0.02 * random.pareto(1, runs),
    "every second run": lambda random, runs: np.resize([1, 1.2], runs) + random.random(runs) / 99,
}


def times(random, machine, rounds):
    """Of A and of B, which are the same program."""
    return random.permuted(MACHINES[machine](random, 2 * rounds).reshape(rounds, 2), axis=1).T


def race(random, machine, ratio):
    a, b = times(random, machine, 30)
    for seen in range(FEWEST_ROUNDS, len(a) + 1):
        found = ratio_of(a[:seen], ratio * b[:seen])
        if found.decision(0) != "inconclusive":
            break
    return found


def test_equal_programs_get_a_false_verdict_at_most_one_time_in_twenty():
    random, false_verdicts = np.random.default_rng(1), 0
    for machine in [*MACHINES] * 200:
        logs = np.log(np.divide(*times(random, machine, 50)))
        looks = (sign * logs[:seen] for seen in range(FEWEST_ROUNDS, 51) for sign in (1, -1))
        false_verdicts += any(lie_above(look, 0) for look in looks)
    assert false_verdicts <= 50


@pytest.mark.parametrize("machine", ["noise", "drift", "wandering", "outliers"])
def test_a_tenth_is_found_and_lies_in_the_interval(machine):
    random = np.random.default_rng(2)
    races = [race(random, machine, 1.1) for _ in range(40)]
    assert sum(found.decision(0.02) == "slower" for found in races) >= 34
    assert sum(found.interval[0] <= 1.1 <= found.interval[1] for found in races) >= 38


def test_the_fewest_rounds_are_those_that_a_sign_test_needs():
    def decides(rounds):
        return ratio_of([1] * rounds, [2] * rounds).decision(0.02) == "slower"

    for rounds in (FEWEST_ROUNDS - 1, FEWEST_ROUNDS):
        assert decides(rounds) == (stats.binomtest(rounds, rounds).pvalue <= 0.05)
    assert decides(FEWEST_ROUNDS)


def test_a_difference_inside_the_margin_is_the_same():
    found = ratio_of([1] * 20, [1.005, 1.006] * 10)
    assert (found.decision(0.02), found.decision(0.001)) == ("same", "slower")
