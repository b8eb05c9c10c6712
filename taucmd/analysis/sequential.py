"""How B's time compares with A's, by a test that may be looked at after every round.

A round runs both, in an order that a coin decides. So the logarithm of its ratio is as likely to
lie above the true value as below it, whatever drift and outliers the machine adds. To test a value,
we bet in each round that the ratio lies above it. If the value is true, every bet is fair, and by
Ville's inequality the chance that our stake ever grows 40-fold is at most 1 in 40. The interval has
the values that neither those bets nor the opposite ones have refuted.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from taucmd.analysis.confidence import LEVEL
from taucmd.data.columns import Floats

Decision = Literal["faster", "slower", "same", "inconclusive"]

FEWEST_ROUNDS = 6  # A bet can at most double a stake.

REFUTING_GAIN = 2 / (1 - LEVEL)
_HALVINGS = 30

# The stake is split evenly among gamblers. Each risks its own share in a round, and takes its own
# distance from the tested value as a clear win. The careful ones survive an outlier.
_RISKS = np.array([0.5, 0.8, 0.95, 1]).reshape(-1, 1, 1)
_CLEAR_WINS = np.geomspace(0.002, 0.06, 4).reshape(1, -1, 1)


@dataclass(frozen=True)
class Ratio:
    """B's time over A's."""

    value: float
    interval: tuple[float, float] | None  # None while the rounds are too few

    def decision(self, margin: float) -> Decision:
        """They are the same if they surely differ by less than the share `margin`."""
        if self.interval is None:
            return "inconclusive"
        low, high = self.interval
        if low >= 1 - margin and high <= 1 + margin:
            return "same"
        if high < 1:
            return "faster"
        return "slower" if low > 1 else "inconclusive"


def lie_above(logs: Floats, value: float, odds: float = REFUTING_GAIN) -> bool:
    """Whether these logarithms of ratios refute that their true value is so low. If it is, they do
    so at most one time in `odds`."""
    gains = 1 + _RISKS * np.tanh((logs - value) / _CLEAR_WINS)
    with np.errstate(over="ignore", divide="ignore"):
        return bool(np.exp(np.log(gains).sum(axis=-1)).mean() >= odds)


def _lower_bound(logs: Floats) -> float:
    refuted, standing = float(logs.min()) - 1, float(logs.max())
    if not lie_above(logs, refuted):
        return -math.inf
    for _ in range(_HALVINGS):
        middle = (refuted + standing) / 2
        if lie_above(logs, middle):
            refuted = middle
        else:
            standing = middle
    return refuted


def ratio_of(a_seconds: Sequence[float], b_seconds: Sequence[float]) -> Ratio:
    """Both are in the order of the rounds. The value is Hodges and Lehmann's estimate."""
    logs = np.log(np.divide(b_seconds, a_seconds))
    first, second = np.triu_indices(len(logs))
    middle = float(np.median((logs[first] + logs[second]) / 2))
    low, high = _lower_bound(logs), -_lower_bound(-logs)
    if math.isinf(low) or math.isinf(high):
        return Ratio(math.exp(middle), None)
    return Ratio(math.exp(middle), (math.exp(min(low, middle)), math.exp(max(high, middle))))
