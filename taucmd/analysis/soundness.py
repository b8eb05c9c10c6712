"""Whether some timings can bear a forecast."""

from dataclasses import dataclass

import numpy as np

from taucmd.analysis import growth
from taucmd.analysis.families import Timings
from taucmd.analysis.forecast import Estimate, Forecast, forecast, measured
from taucmd.analysis.sweep_commands import size_text

FEWEST_SIZES = 4
_FARTHEST = 100  # times the nearest size
_WORST_MISS = 0.2
_WIDEST = 8  # the interval's upper end over its lower one
_LEAST_CHANCE = 0.6  # that the run is near the figure
_STEP = 0.07  # how far above the others' trend the nearest size is, if it may be a step
_MOST_SWAY = 1.6  # the factor by which such a size alone may raise the figure
_CURVE_POINTS = 40


class Unsound(Exception):
    """Its text says why there is no figure. The kind is for scripts."""

    def __init__(self, kind: str, text: str) -> None:
        super().__init__(text)
        self.kind = kind


@dataclass(frozen=True)
class Rehearsal:
    """A size that was run, as the other sizes predict it."""

    estimate: Estimate
    measured: float

    @property
    def miss(self) -> float:
        return self.estimate.seconds / self.measured - 1

    @property
    def is_inside(self) -> bool:
        return self.estimate.low <= self.measured <= self.estimate.high


def _check_sizes(timings: Timings, axis: str, target: float) -> None:
    sizes = np.unique(timings.sizes)
    if len(sizes) < FEWEST_SIZES:
        raise Unsound(
            "too_few",
            f"too few sizes. A model needs {FEWEST_SIZES} or more, and has {len(sizes) or 'none'}.",
        )
    near = float(sizes[growth.nearest(sizes, target)])
    if max(target / near, near / target) > _FARTHEST:
        raise Unsound(
            "too_far",
            f"it is more than a factor of {_FARTHEST} from the nearest size that was run, "
            f"{axis}={size_text(near)}.",
        )


def _check_fit(timings: Timings, axis: str, found: Forecast) -> None:
    data = measured(timings, list(range(len(timings.names))))
    fitted = np.sum([function.model.at(data.sizes) for function in found.functions], axis=0)
    noise = np.sqrt(data.squares / np.maximum(data.runs - 1, 1) / data.runs)
    # A miss at a size that takes next to no time does not bear on the target.
    least = 0.2 * data.means[growth.nearest(data.sizes, found.estimate.size)]
    misses = (np.abs(fitted - data.means) - 2 * noise) / np.maximum(data.means, least)
    if misses[worst := misses.argmax()] > _WORST_MISS:
        raise Unsound(
            "poor_fit",
            f"the fit is poor. The best model is {abs(fitted[worst] / data.means[worst] - 1):.0%} "
            f"off the time at {axis}={size_text(data.sizes[worst])}.",
        )


def _rehearse(timings: Timings, axis: str, wanted: Estimate) -> Rehearsal:
    size = float(timings.sizes[growth.nearest(timings.sizes, wanted.size)])
    is_held = timings.sizes == size
    without = forecast(timings.of_runs(~is_held), size, np.array([wanted.size]))
    found = Rehearsal(without.estimate, float(timings.seconds[:, is_held].sum(axis=0).mean()))
    if not found.is_inside and abs(found.miss) > _WORST_MISS:
        raise Unsound(
            "poor_fit",
            f"the fit is poor. The time at {axis}={size_text(size)} breaks the trend of the other "
            f"sizes, whose model is {abs(found.miss):.0%} off there.",
        )
    # A cache that fills at the last size looks like the start of a steeper law.
    if found.miss < -_STEP and wanted.seconds > _MOST_SWAY * without.curve[0].seconds:
        raise Unsound(
            "uncertain",
            f"the fit is too loose. Only {axis}={size_text(size)} shows a steeper growth, which "
            "may be one step or may go on.",
        )
    return found


def sound_forecast(timings: Timings, axis: str, target: float) -> tuple[Forecast, Rehearsal]:
    """Raises Unsound. The curve spans the sizes that were run, and the target."""
    _check_sizes(timings, axis, target)
    ends = np.concatenate([timings.sizes, [target]])
    found = forecast(timings, target, np.geomspace(ends.min(), ends.max(), _CURVE_POINTS))
    _check_fit(timings, axis, found)
    rehearsal = _rehearse(timings, axis, found.estimate)
    if found.chance_of_near < _LEAST_CHANCE or found.estimate.high > _WIDEST * found.estimate.low:
        raise Unsound(
            "uncertain", "the fit is too loose. Models that fit these trials are far apart there."
        )
    return found, rehearsal
