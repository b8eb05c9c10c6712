"""The call tree over all ranks: from the root down, and from a function up to its callers."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from taucmd.analysis import sampling_error, summary
from taucmd.data import paths
from taucmd.data.columns import Columns, Flags, Floats, Ints, sum_by
from taucmd.data.forest import Forest
from taucmd.data.numbering import numbered
from taucmd.data.paths import Cut, Paths
from taucmd.data.profile import Profile
from taucmd.data.rows import Rows

_FEW_PATHS = 2000  # Past this many, a tree of callers is followed only where it can be shown.


class Node(NamedTuple):
    parent: int  # its place in the tree; -1 for a root
    depth: int
    function: int
    calls: float
    exclusive: float
    inclusive: float
    exclusive_error: float  # from sampling
    inclusive_error: float
    # For the root of paths that were cut: the callers that are known, outermost first.
    callers: tuple[int, ...]


@dataclass(frozen=True)
class Nodes(Columns):
    parent: Ints
    depth: Ints
    function: Ints
    calls: Floats
    exclusive: Floats
    inclusive: Floats
    exclusive_error: Floats
    inclusive_error: Floats


@dataclass(frozen=True)
class CallTree:
    """Each node is followed by its subtree. Of siblings, the largest comes first."""

    nodes: Nodes
    callers: dict[int, tuple[int, ...]]
    is_whole: bool = True

    @staticmethod
    def of(nodes: Nodes, callers: dict[int, tuple[int, ...]]) -> "CallTree":
        """From nodes in any order, whose depths are yet to be set."""
        forest = Forest(nodes.parent)
        places = np.concatenate([forest.positions(nodes.inclusive), [-1]])
        order = np.empty(len(nodes), np.int64)
        order[places[:-1]] = np.arange(len(nodes))
        nodes = replace(nodes, parent=places[nodes.parent], depth=forest.depth).where(order)
        return CallTree(nodes, {int(places[node]): known for node, known in callers.items()})

    def __len__(self) -> int:
        return len(self.nodes)

    def each(self, places: Ints | None = None) -> Iterator[Node]:
        places = np.arange(len(self)) if places is None else places
        columns = (column.tolist() for column in self.nodes.where(places).columns().values())
        for place, *fields in zip(places.tolist(), *columns, strict=True):
            yield Node._make((*fields, self.callers.get(place, ())))


def _errors(profile: Profile, cut: Cut, metric: int, statistic: str) -> list[Floats]:
    samples = sampling_error.Samples(profile, metric)
    if not samples.count:
        return [np.zeros(len(cut.paths))] * 2
    exclusive, inclusive = samples.by_path()
    zeros, numbers = np.zeros(len(exclusive)), np.arange(len(exclusive))
    rows = cut.rows_of(
        Rows.of(np.column_stack([zeros, numbers, zeros, zeros, exclusive, inclusive]))
    )
    variances = (
        sum_by(rows.item, v[:, 0], len(cut.paths)) for v in (rows.exclusive, rows.inclusive)
    )
    return [sampling_error.margin(each, profile.rank_count, statistic) for each in variances]


def rejoined(cut: Paths, is_there: Flags) -> tuple[Ints, dict[int, tuple[int, ...]]]:
    """A path that lost its root goes back into the tree where only one path can have led to it.
    Otherwise it stays a root. Gives all parents, and the known callers of such roots."""
    rootless = np.flatnonzero(is_there & (cut.parent >= 0) & ~is_there[cut.parent]).tolist()
    if not rootless:
        return cut.parent, {}
    parents, frames, present = cut.parent.tolist(), cut.last_frames(), is_there.tolist()
    ending_in = defaultdict(list)
    for length in {len(frames[path]) - 1 for path in rootless}:
        for path in np.flatnonzero(is_there & (cut.forest.depth >= length - 1)).tolist():
            ending_in[frames[path][-length:]].append(path)
    for path in rootless:
        candidates = ending_in[frames[path][:-1]]
        above = parents[path] = candidates[0] if len(candidates) == 1 else -1
        while above >= 0 and present[above] and above != path:
            above = parents[above]
        if above == path:  # A recursion would hang below itself.
            parents[path] = -1
    return np.array(parents), {path: frames[path][:-1] for path in rootless if parents[path] < 0}


def top_down(profile: Profile, metric: int, statistic: str = "mean") -> CallTree:
    """With the paths as the measurement cuts them."""
    cut, totals = paths.cut(profile.paths, profile.depth), profile.summaries.tree
    count = len(cut.paths)
    values = summary.of_merged(profile, profile.tree, totals, cut.rows_of, count, metric)
    statistic = statistic if statistic == "total" or not profile.summarized else "mean"
    items = totals.item if cut.numbers is None else cut.numbers[totals.item]
    is_there = np.bincount(items[items >= 0], minlength=count) > 0
    parents, callers = rejoined(cut.paths, is_there)
    numbers = np.concatenate([np.cumsum(is_there) - 1, [-1]])
    nodes = Nodes(
        numbers[parents],
        np.zeros(count, np.int64),
        cut.paths.function,
        *(each.of(statistic) for each in (values.calls, values.exclusive, values.inclusive)),
        *_errors(profile, cut, metric, statistic),
    )
    known = {int(numbers[path]): functions for path, functions in callers.items()}
    return CallTree.of(nodes.where(is_there), known)


def _with_known_callers(tree: CallTree) -> Paths:
    """Its nodes, and after them one for each known caller of a root."""
    parents, functions = tree.nodes.parent.copy(), tree.nodes.function
    more: list[tuple[int, int]] = []
    for root, callers in tree.callers.items():
        above = -1
        for function in callers:
            more.append((above, function))
            above = len(tree) + len(more) - 1
        parents[root] = above
    return Paths.joined([Paths(parents, functions), Paths(*np.array(more, int).reshape(-1, 2).T)])


def _inverted(tree: CallTree, wanted: Flags, limit: int) -> tuple[Nodes, bool]:
    """Each path is followed upwards, all of them a frame at a time. Also says if that was to the
    end."""
    frames, sources = _with_known_callers(tree), tree.nodes.where(wanted[tree.nodes.function])
    at: Ints = np.flatnonzero(wanted[tree.nodes.function])
    above, levels, count, is_whole = np.full(len(at), -1), list[Nodes](), 0, True
    largest = np.zeros(0)
    while len(at) or not levels:
        within, firsts = numbered(above, frames.function[at])
        calls, values, variances = (
            sum_by(within, each, len(firsts))
            for each in (sources.calls, sources.exclusive, sources.exclusive_error**2)
        )
        zeros, functions = np.zeros(len(firsts)), frames.function[at[firsts]]
        levels.append(
            Nodes(above[firsts], firsts * 0, functions, calls, zeros, values, zeros, variances**0.5)
        )
        goes_on = frames.parent[at] >= 0
        largest = np.sort(np.concatenate([largest, values]))[::-1][:limit]
        if limit and len(largest) == limit and len(at) > _FEW_PATHS:
            is_too_small = goes_on & (values[within] < largest[-1])
            goes_on, is_whole = goes_on & ~is_too_small, is_whole and not is_too_small.any()
        above, at = count + within[goes_on], frames.parent[at[goes_on]]
        sources, count = sources.where(goes_on), count + len(firsts)
    return Nodes.joined(levels), is_whole


def bottom_up(
    profile: Profile, tree: CallTree, metric: int, statistic: str, wanted: Flags, limit: int
) -> CallTree:
    """Of the top-down `tree`. Roots are the `wanted` functions. Below each are its callers, with
    the part of its exclusive value that came through them, as their `inclusive`. It has at least
    the largest `limit` nodes, or all for 0."""
    nodes, is_whole = _inverted(tree, wanted, limit)
    # A function's paths take samples from each other, so its error is less than theirs together.
    variances = sampling_error.Samples(profile, metric).by_function()
    roots = nodes.where(Forest(nodes.parent).innermost(nodes.parent < 0))
    errors = sampling_error.margin(variances[roots.function], profile.rank_count, statistic)
    has_all = np.isclose(nodes.inclusive, roots.inclusive, rtol=1e-9, atol=0)
    nodes = replace(
        nodes,
        exclusive=np.where(nodes.parent < 0, nodes.inclusive, 0),
        inclusive_error=np.where(has_all, errors, nodes.inclusive_error),
    )
    return replace(CallTree.of(nodes, {}), is_whole=is_whole)
