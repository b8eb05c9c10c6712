"""The rows into which a page divides the threads. Their number does not grow with the run."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from taucmd.analysis.rank_groups import Group
from taucmd.data.columns import Flags, Ints
from taucmd.data.profile import Profile
from taucmd.report.views.groups import listed

MOST_ROWS = 128
_SHARED_ROWS = 48  # for the ranks of a larger run that have no row of their own
_MOST_SINGLED_OUT = 24
_FEW_RANKS = 16  # With no more, the rows keep the threads of a rank apart.


@dataclass(frozen=True)
class RankRows:
    """A row has some threads of one rank, or some whole ranks."""

    of_thread: Ints
    entries: list[dict[str, Any]]

    def __len__(self) -> int:
        return len(self.entries)

    def keys_of(self, threads: Flags) -> list[str]:
        return [self.entries[row]["key"] for row in np.unique(self.of_thread[threads]).tolist()]


def _thread_name(profile: Profile, thread: int) -> str:
    _, context, number = profile.threads[thread].tolist()
    return f"{context}.{number}" if profile.threads[:, 1].any() else str(number)


def _of_threads(profile: Profile) -> RankRows:
    places = np.arange(len(profile.threads))
    within_rank = places - np.searchsorted(profile.rank_of, profile.rank_of)
    size = 1 if len(places) <= MOST_ROWS else -(-len(places) // (MOST_ROWS - _FEW_RANKS))
    of_thread = np.cumsum(within_rank % size == 0) - 1
    entries = []
    for row, count in enumerate(np.bincount(of_thread).tolist()):
        first = int(np.searchsorted(of_thread, row))
        rank, name = int(profile.threads[first, 0]), _thread_name(profile, first)
        last = _thread_name(profile, first + count - 1)
        threads = f"thread {name}" if count == 1 else f"threads {name}-{last}"
        if count == 1 and (device := profile.device_of(first)):
            threads += f" ({device})"
        entries.append(
            {
                "key": f"{rank}.{name}",
                "label": f"rank {rank}, {threads}" if len(profile.ranks) > 1 else threads,
                "rank": rank,
                "ranks": 1,
                "members": count,
            }
        )
    return RankRows(of_thread, entries)


def _sets_of_ranks(count: int, groups: list[Group], wanted: Iterable[int]) -> list[Ints]:
    """Outliers and the `wanted` places get rows of their own. No row mixes two groups."""
    if count <= MOST_ROWS:
        return list(np.arange(count)[:, None])
    outliers = (int(place) for each in groups if each.are_outliers for place in each.members[:8])
    alone = np.array(list(dict.fromkeys([*wanted, *outliers]))[:_MOST_SINGLED_OUT], np.int64)
    sets = list(alone[:, None])
    for group in groups:
        if len(rest := group.members[~np.isin(group.members, alone)]):
            sets += np.array_split(rest, -(-len(rest) * _SHARED_ROWS // count))
    return sorted(sets, key=lambda members: members[0])


def _of_ranks(profile: Profile, sets: list[Ints]) -> RankRows:
    of_rank, entries = np.zeros(len(profile.ranks), np.int64), []
    for row, members in enumerate(sets):
        of_rank[members], ranks = row, profile.ranks[members]
        count = profile.summarized or len(members)
        entries.append(
            {
                "key": str(ranks[0]),
                "label": f"mean of {count:,}" if profile.summarized else listed(ranks),
                "rank": int(ranks[0]),
                "ranks": count,
                "members": count,
            }
        )
    return RankRows(of_rank[profile.rank_of], entries)


def rows_of(profile: Profile, groups: list[Group], named_ranks: list[int]) -> RankRows:
    """`named_ranks` are those that the findings speak of."""
    ranks, threads = len(profile.ranks), len(profile.threads)
    if threads > ranks and (threads <= MOST_ROWS or ranks <= _FEW_RANKS):
        return _of_threads(profile)
    places = np.flatnonzero(np.isin(profile.ranks, named_ranks)).tolist()
    return _of_ranks(profile, _sets_of_ranks(ranks, groups, places))
