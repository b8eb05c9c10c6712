"""OpenMP's teams: which threads work in parallel regions, and what they do there."""

from collections.abc import Iterable

import numpy as np

from taucmd.data.columns import Flags, Floats, Ints, sum_by
from taucmd.data.functions import Role
from taucmd.data.metadata import ENDED, STARTED
from taucmd.data.profile import Profile
from taucmd.data.summaries import REGIONS


def _most_at_once(profile: Profile, members: Flags) -> Ints:
    """For each rank, of those threads. Nested regions make and end threads all the time."""
    rank, count = profile.rank_of[members], len(profile.ranks)
    times = np.concatenate([profile.metadata.numbers(key)[members] for key in (STARTED, ENDED)])
    ranks, changes = np.tile(rank, 2), np.repeat([1, -1], len(rank))
    order = np.lexsort((changes, times, ranks))
    most = np.ones(count, np.int64)
    np.maximum.at(most, ranks[order], np.cumsum(changes[order]))
    is_unknown = np.bincount(ranks[np.isnan(times)], minlength=count) > 0
    return np.where(is_unknown, np.bincount(rank, minlength=count), most)


class Teams:
    """`time`, `thread` and `region` have an entry for each role in each region of each thread."""

    def __init__(self, profile: Profile, metric: int) -> None:
        rows, self.metric = profile.summaries.by_region, metric
        self.time, self.thread, self.region = rows.exclusive[:, metric], rows.thread, rows.item
        self._role, self._count, self.rank_of = rows.role, len(profile.threads), profile.rank_of
        self.members = sum_by(self.thread, self.time, self._count) > 0
        self.sizes = _most_at_once(profile, self.members)  # how many threads each rank works with

    def has_role(self, roles: Iterable[Role]) -> Flags:
        return np.isin(self._role, list(roles))

    def by_thread(self, rows: Flags) -> Floats:
        return sum_by(self.thread[rows], self.time[rows], self._count)


def teams_of(profile: Profile, metric: int) -> Teams | None:
    """None unless some rank has parallel regions with more than one thread."""
    if profile.summarized or not profile.has_role(REGIONS).any():
        return None
    teams = Teams(profile, metric)
    return teams if teams.sizes.max() > 1 else None
