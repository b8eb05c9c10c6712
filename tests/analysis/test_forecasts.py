"""The statistics of a prediction: beside scipy's, and in simulations."""

import statistics

import numpy as np
import pytest
from scipy import optimize, stats
from simulated_sweeps import SCENARIOS, outcomes

from taucmd.analysis import growth
from taucmd.analysis.families import Timings, discount_for_few, families, trend
from taucmd.analysis.forecast import forecast
from taucmd.analysis.soundness import Unsound, sound_forecast
from taucmd.report.predictions import model_text

SIZES = np.array([4.0, 8, 16, 32, 64])


def timings(seconds, sizes=SIZES, sample=0, counts_workers=False):
    rows = np.array([np.broadcast_to(row, len(sizes)) for row in seconds.values()], float)
    kinds = np.full(len(rows), sample > 0), np.zeros(len(rows), bool)
    return Timings(sizes, list(seconds), rows, *kinds, np.full(len(sizes), sample), counts_workers)


def test_a_regression_agrees_with_scipy():
    random = np.random.default_rng(1)
    designs, values, root = random.random((2, 3, 5)), random.random(5), random.random((5, 5))
    covariance = 0.01 * (root @ root.T + np.eye(5))
    means, spreads, evidence = growth.posteriors(designs, values, covariance[None])
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    for n, design in enumerate(designs):
        marginal = stats.multivariate_normal(cov=covariance + design.T @ design)
        assert evidence[0, n] == pytest.approx(marginal.logpdf(values))
        found = optimize.least_squares(
            lambda c, design=design: np.concatenate([whitening @ (c @ design - values), c]),
            np.zeros(3),
        )
        assert means[0, n] == pytest.approx(found.x, abs=1e-5)
        assert spreads[0, n] == pytest.approx(np.linalg.inv(found.jac.T @ found.jac), abs=1e-5)


def test_the_trend_of_a_share_agrees_with_scipy():
    own = np.array([4.0, 4.6, 4.9, 5.5, 6])
    found = trend(timings({"f": own, "g": 10 - own}), 0, [1])
    assert found.slope == pytest.approx(stats.linregress(np.log(SIZES), own / 10).slope / 0.25)
    # With few samples it is the score test, whose statistic is the correlation over all samples.
    counts = np.array([1, 2, 4, 5, 8])
    found = trend(timings({"f": counts, "g": 20 - counts}, sample=1), 0, [1])
    is_own = np.concatenate([np.arange(20) < count for count in counts])
    correlation = stats.pearsonr(np.repeat(np.log(SIZES), 20), is_own).statistic
    assert found.slope / found.slope_variance**0.5 == pytest.approx(correlation * 10, rel=0.01)


def test_a_stray_sample_in_a_short_run_founds_no_family():
    table = np.array([[1.0, 0, 0, 1, 1], [1, 6, 20, 60, 160]])
    ratio, pearson = (stats.chi2_contingency(table, lambda_=power).statistic for power in (0, 1))
    assert discount_for_few(table) == pytest.approx((ratio / pearson) ** 0.5)
    found = timings({"small": table[0], "large": table[1]}, sample=1)
    assert families(found, np.array([1, 0])) == [[1, 0]]


def test_functions_that_keep_their_proportions_share_a_model():
    found = timings({"a": SIZES, "b": SIZES**2 / 100, "c": SIZES / 3, "d": 2})
    assert families(found, np.arange(4)) == [[0, 2], [1], [3]]


def test_a_sum_that_mixes_two_laws_is_parted_on_less_evidence():
    sizes = np.tile([10.0, 20, 40, 60, 80], 2)
    few = timings({"line": 0.003 * sizes, "square": 2e-5 * sizes**2}, sizes, sample=0.008)
    assert families(few, np.arange(2)) == [[0, 1]]
    square, line = forecast(few, 320, np.zeros(0)).functions
    assert (square.name, square.is_shared) == ("square", False)
    assert (square.estimate.seconds, line.estimate.seconds) == pytest.approx((2.05, 0.96), rel=0.1)


@pytest.mark.parametrize(
    ("law", "counts_workers", "text"),
    [
        (lambda n: 2 + 0 * n, False, "2"),
        (lambda n: 0.001 * n**3, False, "0.001 n^3"),
        (lambda n: 5 + 0.01 * n**2, False, "5 + 0.01 n^2"),
        (lambda n: n * np.log2(n), False, "1 n log2(n)"),
        (lambda n: 2 * n**1.5, False, "2 n^(3/2)"),
        (lambda n: 1 + 90 / n, True, "1 + 90/n"),
        (lambda n: 3 * (1 - 1 / n), True, "3 (1 - 1/n)"),
    ],
)
def test_exact_times_give_their_law(law, counts_workers, text):
    sizes = np.tile([1, 2, *SIZES], 3)
    found, _ = sound_forecast(timings({"f": law(sizes)}, sizes, 0, counts_workers), "n", 256)
    model = found.functions[0].model
    rounded = growth.Model(tuple((float(f"{c:.1g}"), term) for c, term in model.terms))
    assert model_text(rounded, "n") == text
    assert found.estimate.seconds == pytest.approx(law(256), rel=0.02)
    assert found.estimate.low < law(256) < found.estimate.high


def test_doubt_about_the_model_widens_the_interval():
    def width(sizes):
        found, _ = sound_forecast(timings({"f": 1 + sizes**2 / 4096}, sizes), "n", 160)
        return found.estimate.high / found.estimate.low

    # Over a narrow range, a line and a cube fit as well as the square.
    assert width(np.array([52.0, 56, 60, 64])) > 1.3 * width(np.tile(SIZES, 3))


@pytest.mark.parametrize(
    ("seconds", "target", "kind"),
    [
        ([1, 2, 4, 8, 60], 256, "poor_fit"),  # it falls off a cliff
        ([1, 2, 4, 8, 8], 256, "poor_fit"),
        ([5, 1, 6, 2, 7], 256, "poor_fit"),
        ([1, 5, 9, 5, 1], 256, "poor_fit"),
        (2 ** (SIZES / 4), 256, "poor_fit|uncertain"),
        ([1, 1, 1.01, 1.02, 1.2], 1024, "uncertain"),
        (SIZES, 64_000, "too_far"),
    ],
)
def test_what_no_model_explains_gets_no_figure(seconds, target, kind):
    with pytest.raises(Unsound) as refusal:
        sound_forecast(timings({"f": seconds}), "n", target)
    assert refusal.value.kind in kind.split("|")


def test_wild_times_get_a_refusal_or_a_finite_figure():
    random = np.random.default_rng(2)
    figures = 0
    for _ in range(20):
        sizes = SIZES * 10.0 ** random.integers(-4, 9)
        wild = {n: random.lognormal(-8, 2, 5) * random.integers(0, 2, 5) for n in "abc"}
        try:
            found, _ = sound_forecast(timings({"f": 1, **wild}, sizes), "n", sizes[0] / 3)
        except Unsound:
            continue
        figures += 1
        for each in (found.estimate, *found.curve, *(f.estimate for f in found.functions)):
            assert 0 <= each.low <= each.seconds <= each.high < np.inf
    assert figures


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_interval_holds_the_true_time(name):
    count = 15
    found = outcomes(SCENARIOS[name], count)
    assert len(found) >= 0.6 * count
    # What noise hides within a function cannot be seen. The manual states this limit.
    is_unseen = name == "a term that is hidden within a function"
    level = 0.8 if is_unseen else 0.95
    for covered in (
        [each.is_covered for each in found],
        [one for each in found for one in each.functions_covered],
    ):
        assert stats.binomtest(sum(covered), len(covered), level, "less").pvalue > 0.05
    assert statistics.median(each.width for each in found) < 4
    assert is_unseen or statistics.median(each.miss for each in found) < 0.2
    assert sum(each.is_misled for each in found) <= 1


def test_a_step_at_the_largest_size_is_not_taken_for_a_law():
    sizes = np.tile([4.0, 8, 16, 32, 64], 3)
    with pytest.raises(Unsound, match="Only n=64 shows a steeper growth"):
        sound_forecast(timings({"f": sizes * (1 + 0.22 * (sizes / 64) ** 2.3)}, sizes), "n", 256)
