"""OpenMP's teams: which threads work in parallel regions, and which rows of the tree are in one."""

import numpy as np
from numpy.typing import NDArray

from taucmd.analysis import summary
from taucmd.data.profile import OPENMP_BODY_GROUP, OPENMP_GROUP, Function, Profile
from taucmd.data.rows import Floats, Ints, sum_by

Flags = NDArray[np.bool_]


def _is_region(function: Function) -> bool:
    if function.group == OPENMP_GROUP:
        return function.name.startswith("OpenMP parallel")
    return function.group == OPENMP_BODY_GROUP


def _regions(profile: Profile) -> Ints:
    """For each path, the function of the outermost parallel region on it; or -1."""
    calls = sum_by(profile.flat.item, profile.flat.calls, len(profile.functions))
    is_region = [_is_region(f) and calls[i] > 0 for i, f in enumerate(profile.functions)]
    regions: list[int] = []
    for parent, function in zip(
        profile.paths.parent.tolist(), profile.paths.function.tolist(), strict=True
    ):
        outer = regions[parent] if parent >= 0 else -1
        regions.append(function if outer < 0 and is_region[function] else outer)
    return np.array(regions, int)


def _most_at_once(profile: Profile, threads: Ints) -> int:
    """Nested regions make and end threads all the time."""
    changes = []
    for thread in threads.tolist():
        known = profile.metadata.of_thread(thread)
        start, end = known.get("Starting Timestamp", ""), known.get("Ending Timestamp", "")
        if not (start.isdecimal() and end.isdecimal()):
            return len(threads)
        changes += [(float(start), 1), (float(end), -1)]
    return max(1, int(np.cumsum([change for _, change in sorted(changes)]).max(initial=0)))


class Teams:
    """`time`, `thread`, `function` and `region` have an entry for each row of the call tree."""

    def __init__(self, profile: Profile, metric: int) -> None:
        tree = profile.tree
        self.time, self.thread = tree.exclusive[:, metric], tree.thread
        self.region, self.function = _regions(profile)[tree.item], profile.paths.function[tree.item]
        self._count, self.rank_of = len(profile.threads), summary.rank_index(profile)
        self.members = self.by_thread(self.region >= 0) > 0
        members = np.flatnonzero(self.members)
        starts = np.searchsorted(self.rank_of[members], np.arange(1, len(profile.ranks)))
        # For each rank, how many threads it works with.
        self.sizes = np.array([_most_at_once(profile, own) for own in np.split(members, starts)])

    def by_thread(self, rows: Flags) -> Floats:
        return sum_by(self.thread[rows], self.time[rows], self._count)


def teams_of(profile: Profile, metric: int) -> Teams | None:
    """None unless some rank has parallel regions with more than one thread."""
    if profile.summarized or not any(map(_is_region, profile.functions)):
        return None
    teams = Teams(profile, metric)
    return teams if teams.sizes.max() > 1 else None
