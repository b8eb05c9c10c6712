"""Ranks that behave alike, and what sets the others apart.

The ranks are split wherever one function's time leaves a clear gap between two sets of them, and
each set is then split again in the same way.
"""

from dataclasses import dataclass

import numpy as np

from taucmd.analysis import summary
from taucmd.data.columns import Flags, Floats, Ints
from taucmd.data.functions import WORK, Role
from taucmd.data.profile import Profile

_FEWEST_RANKS, _MOST_GROUPS, _MOST_FUNCTIONS = 3, 12, 16
_LEAST_GAP = 0.03  # of a rank's whole time
_BEYOND_SAMPLING = 4  # standard errors
_OUTLIERS = 0.02  # of the ranks: a group that is no larger, or has one rank


@dataclass(frozen=True)
class Trait:
    """What sets a group apart from the largest one."""

    function: int
    mean: float  # its exclusive value on the group's ranks
    usual: float  # and on those of the largest group


@dataclass(frozen=True)
class Group:
    members: Ints  # places in the profile's ranks, in order
    trait: Trait | None  # None for the largest
    are_outliers: bool


def _telling_functions(profile: Profile, metric: int) -> tuple[list[int], Floats]:
    """Those whose value differs most between ranks, and for each the least gap that counts."""
    values = summary.functions(profile, metric).exclusive
    least = _LEAST_GAP * values.mean.sum()
    spread = np.where(profile.has_role([Role.MPI_START_OR_END]), 0, values.max - values.min)
    order = np.argsort(-spread, kind="stable")[:_MOST_FUNCTIONS]
    chosen = order[spread[order] > least]
    samples = summary.sample_counts(profile)[chosen]
    of_a_sample = np.where(samples > 0, values.total[chosen] / np.maximum(samples, 1), 0)
    error = np.sqrt(values.mean[chosen] * of_a_sample)
    return chosen.tolist(), np.maximum(least, _BEYOND_SAMPLING * error)


def _clearest_split(values: Floats, least_gaps: Floats) -> tuple[float, Flags]:
    """`values` has a row for each function. Gives the widest gap, or 0, and the ranks above it."""
    widest, is_above = 0.0, np.zeros(values.shape[1], bool)
    for row, least in zip(values, least_gaps, strict=True):
        ordered = np.sort(row)
        gaps = np.diff(ordered, append=ordered[-1])
        at = int(gaps.argmax())
        scatter = max(ordered[: at + 1].std(), ordered[at + 1 :].std() if gaps[at] else 0)
        if gaps[at] > max(widest, least, 2 * scatter):
            widest, is_above = float(gaps[at]), row > ordered[at]
    return widest, is_above


def _split(values: Floats, least_gaps: Floats) -> list[Ints]:
    sets: list[Ints] = [np.arange(values.shape[1])]
    splits = [_clearest_split(values, least_gaps)]
    while len(sets) < _MOST_GROUPS and any(gap for gap, _ in splits):
        widest = max(range(len(sets)), key=lambda index: splits[index][0])
        members, (_, is_above) = sets.pop(widest), splits.pop(widest)
        for part in (members[~is_above], members[is_above]):
            sets.append(part)
            splits.append(_clearest_split(values[:, part], least_gaps))
    return sorted(sets, key=lambda members: (-len(members), members[0]))


def _trait(functions: list[int], is_work: Flags, means: Floats, usual: Floats) -> Trait:
    """A rank that works more waits less, and the work is the cause."""
    differences = np.abs(means - usual)
    of_work = np.where(is_work, differences, 0)
    row = int((of_work if 3 * of_work.max() >= differences.max() else differences).argmax())
    return Trait(functions[row], float(means[row]), float(usual[row]))


def _weight(group: Group, is_work: Flags) -> tuple[bool, float]:
    trait = group.trait
    return (bool(is_work[trait.function]), trait.mean - trait.usual) if trait else (False, 0)


def groups_of(profile: Profile, metric: int) -> list[Group]:
    """The largest comes first, and then those with the most extra work. There is one if all ranks
    are alike, or too few to tell."""
    count = len(profile.ranks)
    everyone = [Group(np.arange(count), None, False)]
    if count < _FEWEST_RANKS or profile.summarized:
        return everyone
    functions, least_gaps = _telling_functions(profile, metric)
    if not functions:
        return everyone
    values = summary.across_ranks(profile, metric, functions)
    largest, *others = _split(values, least_gaps)
    usual, is_work = values[:, largest].mean(axis=1), profile.has_role(WORK)[functions]
    found = [
        Group(
            members,
            _trait(functions, is_work, values[:, members].mean(axis=1), usual),
            len(members) < len(largest) and len(members) <= max(1, _OUTLIERS * count),
        )
        for members in others
    ]
    is_of_work = profile.has_role(WORK)
    found.sort(key=lambda group: _weight(group, is_of_work), reverse=True)
    return [Group(largest, None, False), *found]
