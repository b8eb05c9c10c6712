"""Whether steps grow slower or stand out, and which function makes the difference."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from taucmd.analysis.steps import Steps
from taucmd.analysis.timeline import Activity, activities, some_threads
from taucmd.data import libraries
from taucmd.data.axis import Axis
from taucmd.data.columns import Flags, Floats, Ints, sum_by
from taucmd.data.functions import Role
from taucmd.data.profile import Profile
from taucmd.finishing import stretches

_NEIGHBOURS = 5  # on each side, whose median a step is held against
_SLOW, _BEYOND_SCATTER = 2, 8  # times that median; times the usual distance from it
_FEWEST_FOR_DRIFT, _DRIFT = 8, 1.3
_MOST_THREADS = 32
_MOST_OF_IT, _MUCH_OF_IT = 0.6, 0.33
_FEWEST_SAMPLES = 4


def usual_seconds(seconds: Floats) -> Floats:
    """For each step, the median of those around it."""
    reach = min(_NEIGHBOURS, len(seconds) - 1)
    around = sliding_window_view(np.pad(seconds, reach, "reflect"), 2 * reach + 1)
    medians: Floats = np.median(around, axis=1)
    return medians


def stand_out(steps: Steps, rows: Ints) -> Flags:
    """For each of those groups of steps."""
    seconds = steps.seconds[rows]
    usual = usual_seconds(seconds)
    scatter = np.median(np.abs(seconds - usual))
    is_slow: Flags = seconds > np.maximum(_SLOW * usual, usual + _BEYOND_SCATTER * scatter)
    return is_slow & steps.is_in_one_call[rows]


def have_drifted(seconds: Floats) -> bool:
    """Each quarter is no faster than the one before, and the last is clearly the slowest."""
    if len(seconds) < _FEWEST_FOR_DRIFT:
        return False
    quarters = np.array_split(seconds, 4)
    medians = np.array([np.median(quarter) for quarter in quarters])
    is_clear = np.quantile(quarters[-1], 0.25) > np.quantile(quarters[0], 0.75)
    rises = (medians[1:] > 0.95 * medians[:-1]).all()
    return bool(is_clear and rises and medians[-1] > _DRIFT * medians[0])


@dataclass(frozen=True)
class Cause:
    function: int
    seconds: float  # that it adds to a step
    rank: int
    activity: Activity  # of most of that
    is_spread: bool  # over what the function calls
    is_numbered: bool = False  # The function stands for all the calls of a dynamic timer.


def without_number(name: str) -> str:
    """A dynamic timer has a name for each call, such as `write [3]`."""
    return re.sub(r" ?\[\d+\]", "", name, count=1)


def _families(profile: Profile) -> Ints:
    """For each call path, a number that it shares with its like under the other calls of a dynamic
    timer."""
    names = [without_number(function.name) for function in profile.functions]
    paths, first_of = profile.paths, dict[tuple[int, str], int]()
    family = np.arange(len(paths))
    if names != [function.name for function in profile.functions]:
        for path in np.argsort(paths.forest.depth, kind="stable").tolist():
            parent = int(paths.parent[path])
            key = (int(family[parent]) if parent >= 0 else -1, names[paths.function[path]])
            family[path] = first_of.setdefault(key, path)
    return family


class _Excess:
    """For each thread and path, how much longer it takes in one set of steps than in another."""

    def __init__(
        self, profile: Profile, axis: Axis, steps: Steps, slow: Flags, usual: Flags
    ) -> None:
        self.threads, sets = some_threads(axis, _MOST_THREADS), (slow, usual)
        wanted = [steps.intervals_of(groups) for groups in sets]
        found = [
            stretch
            for thread, course in axis.courses(self.threads)
            for stretch in stretches.stretches_of(axis, thread, course, wanted)
        ]
        rows = stretches.batch_of(axis, 0, found).tree
        seconds = np.zeros((len(profile.paths), len(found)))
        seconds[rows.item, rows.thread] = rows.exclusive[:, 0]
        counts = [steps.sizes[groups].sum() for groups in sets]
        self.own = seconds[:, 0::2] / counts[0] - seconds[:, 1::2] / counts[1]
        lengths = [(each[:, 1] - each[:, 0]).sum() / 1e9 for each in wanted]
        self.whole = float(lengths[0] / counts[0] - lengths[1] / counts[1])
        period = axis.extents.sampling_period[steps.thread] / 1e9
        self.is_measurable = self.whole * counts[0] >= _FEWEST_SAMPLES * period


def cause_of(profile: Profile, axis: Axis, steps: Steps, slow: Flags, usual: Flags) -> Cause | None:
    """Why one set of steps takes longer than another. A wait for another rank or thread is named
    only if no work explains it. None if the samples cannot tell."""
    excess, paths = _Excess(profile, axis, steps, slow, usual), profile.paths
    activity = activities(profile)[:-1]

    def cause(
        path: int, column: int, seconds: float, of_path: Floats, is_spread: bool = False
    ) -> Cause:
        thread = int(np.searchsorted(axis.threads, excess.threads[column]))
        most = Activity(int(np.bincount(activity, of_path, len(Activity)).argmax()))
        return Cause(
            int(paths.function[path]),
            float(seconds),
            int(profile.threads[thread, 0]),
            most,
            is_spread,
        )

    def largest(among: Flags) -> Cause | None:
        own = np.where(among[:, None], excess.own, 0)
        path, column = map(int, np.unravel_index(own.argmax(), own.shape))
        is_much = own[path, column] >= _MUCH_OF_IT * excess.whole
        return (
            cause(path, column, own[path, column], np.arange(len(paths)) == path)
            if is_much
            else None
        )

    if for_core := largest(profile.has_role([Role.CORE_WAIT])[paths.function]):
        return for_core
    is_blocked = profile.has_role([Role.OFF_CPU, Role.DEVICE_CALL, Role.COPY])[paths.function]
    is_work = (activity == Activity.COMPUTING) | (activity == Activity.IO) | is_blocked
    work = paths.forest.summed_up(own := np.where(is_work[:, None], excess.own, 0))
    column = int(work[0].argmax())
    if work[0, column] < _MUCH_OF_IT * excess.whole:
        return largest(~is_work)
    is_own = np.array([libraries.is_programs_own(each) for each in profile.functions], bool)
    family = _families(profile)
    in_family = sum_by(family, work[:, column], len(paths))[family]
    holds_most = is_own[paths.function] & (in_family >= _MOST_OF_IT * work[0, column])
    if not excess.is_measurable or not holds_most.any():
        return None
    path = int(np.where(holds_most, paths.forest.depth, -1).argmax())
    is_member = family == family[path]
    in_itself = np.concatenate([is_member, [False]])[paths.forest.innermost(is_own[paths.function])]
    is_spread = own[in_itself, column].sum() < in_family[path] / 2
    is_below = paths.forest.outermost(is_member) >= 0
    found = cause(path, column, in_family[path], own[:, column] * is_below, bool(is_spread))
    return replace(found, is_numbered=bool(is_member.sum() > 1))
