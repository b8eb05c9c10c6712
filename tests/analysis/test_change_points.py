"""Simulated histories: 2% of noise in each run, 1% more in each commit, and slow outliers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from taucmd.analysis.change_points import course_of
from taucmd.analysis.ramps import t_tail


def measured(random, true, repeats=1, outliers=0.1):
    shape = (len(true), repeats)
    noise = random.normal(0, 0.02, shape) + random.normal(0, 0.01, (len(true), 1))
    slow = (random.random(shape) < outliers) * random.exponential(0.3, shape)
    return (np.reshape(true, (-1, 1)) * np.exp(noise) * (1 + slow)).tolist()


def courses(true, repeats, count):
    random = np.random.default_rng(1)
    return [course_of(measured(random, true, repeats)) for _ in range(count)]


def test_flat_histories_seldom_raise_an_alarm():
    shapes = [(commits, repeats) for commits in (4, 8, 30, 100) for repeats in (1, 3)]
    found = [each for commits, repeats in shapes for each in courses([1] * commits, repeats, 125)]
    marked, failed = sum(bool(c.changes) for c in found), sum(c.is_slower_by(5) for c in found)
    print(f"of {len(found)}, {marked} had a change marked and {failed} failed a gate of 5%")
    assert marked <= 30
    assert failed <= 10


@pytest.mark.parametrize("repeats", [1, 3])
def test_a_drift_that_no_neighbours_show_fails_the_gate(repeats):
    found = courses(1.005 ** np.arange(30), repeats, 50)
    failed = sum(each.is_slower_by(5) for each in found)
    drifts = sum([change.is_drift for change in each.changes] == [True] for each in found)
    print(f"of 50, {failed} failed a gate of 5% and {drifts} were called one drift")
    assert failed >= 47
    assert drifts >= 35
    assert np.median([each.percent for each in found]) == pytest.approx(15.6, abs=3)


def test_steps_lie_where_they_are_marked():
    right = 0
    for found in courses([1] * 10 + [1.2] * 10 + [1.4] * 10, 3, 50):
        steps = [range(c.start, c.end) for c in found.changes if not c.is_drift]
        right += len(steps) == 2 and 9 in steps[0] and 19 in steps[1] and max(map(len, steps)) <= 3
    assert right >= 45


def test_a_small_step_gets_a_range_of_commits():
    changes = [c for each in courses([1] * 15 + [1.05] * 15, 3, 50) for c in each.changes]
    inside = sum(change.start <= 14 < change.end for change in changes)
    print(f"of {len(changes)} changes in 50 histories, {inside} had the step of 5% inside")
    assert inside >= max(42, 0.9 * len(changes))
    assert np.median([change.end - change.start for change in changes]) <= 5


def test_several_steps_among_few_commits_are_no_noise():
    """XSBench, with more lookups at every second commit."""
    medians = [0.103, 0.097, 0.197, 0.188, 0.250, 0.261, 0.355]
    for count in range(3, 8):
        found = course_of([[0.98 * time, time, 1.03 * time] for time in medians[:count]])
        assert found.is_slower_by(50)
        assert found.levels[-1] == pytest.approx(medians[count - 1], rel=0.1)


def test_the_newest_commit_needs_three_slow_runs():
    earlier = measured(np.random.default_rng(2), [1] * 12, outliers=0)
    for runs, is_slower in (([2], False), ([1, 2, 2.1], False), ([1.9, 2, 2.5], True)):
        found = course_of([*earlier, runs])
        assert (found.is_slower_by(5), 12 in found.strays) == (is_slower, not is_slower)


def test_the_gate_counts_from_the_fastest_level():
    random = np.random.default_rng(3)
    lost = course_of(measured(random, [2] * 8 + [1] * 8 + [1.3] * 8, outliers=0))
    assert (lost.fastest, lost.is_slower_by(20), lost.is_slower_by(40)) == (15, True, False)
    repaired = courses([1] * 8 + [1.3] * 8 + [1] * 8, 3, 40)
    assert sum(each.is_slower_by(0) for each in repaired) <= 4


def test_a_step_has_the_interval_of_students_test():
    times = measured(np.random.default_rng(4), [1] * 9 + [1.5] * 7, outliers=0)
    [change] = course_of(times).changes
    logs = np.log(times).ravel()
    expected = stats.ttest_ind(logs[9:], logs[:9]).confidence_interval()
    assert change.ratio.interval == pytest.approx(np.exp(expected), rel=1e-4)


def test_a_drift_has_the_interval_of_a_regression():
    times = measured(np.random.default_rng(5), 1.1 ** np.arange(20), outliers=0)
    found = course_of(times)
    kept = [at for at in range(20) if at not in found.strays]
    line = stats.linregress(np.linspace(0, 1, len(kept)), np.log(times).ravel()[kept])
    expected = stats.t.interval(0.95, len(kept) - 2, line.slope, line.stderr)
    assert [change.is_drift for change in found.changes] == [True]
    assert found.rise.interval == pytest.approx(np.exp(expected), rel=1e-4)


@pytest.mark.parametrize("freedom", [1, 2, 5, 30, 500])
def test_students_tail(freedom):
    for t in (0, 1, -3, 6):
        assert t_tail(t, freedom) == pytest.approx(2 * stats.t.sf(abs(t), freedom), rel=0.01)


@settings(max_examples=80)
@given(st.lists(st.lists(st.sampled_from([1e-3, 1, 1.01, 2]), min_size=1, max_size=4), min_size=1))
def test_any_history_has_a_course(times):
    found = course_of(times)
    assert np.isfinite(found.levels).all() and len(found.levels) == len(times)
    assert all(0 <= change.start < change.end < len(times) for change in found.changes)
