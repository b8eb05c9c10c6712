"""The call tree over all ranks: from the root down, and from a function up to its callers."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from taucmd.analysis import sampling_error
from taucmd.analysis.summary import Summary
from taucmd.data import paths
from taucmd.data.profile import Paths, Profile
from taucmd.data.rows import Rows


@dataclass
class Node:
    function: int
    calls: float = 0
    exclusive: float = 0
    inclusive: float = 0
    exclusive_error: float = 0  # from sampling
    inclusive_error: float = 0
    # For the root of paths that were cut: the callers that are known, outermost first.
    callers: tuple[int, ...] = ()
    children: list["Node"] = field(default_factory=list)


def walk(roots: list[Node]) -> Iterator[tuple[Node, int]]:
    """Each node with its depth, a parent before its children."""
    pending = [(root, 0) for root in reversed(roots)]
    while pending:
        node, depth = pending.pop()
        yield node, depth
        pending += ((child, depth + 1) for child in reversed(node.children))


def _add_errors(nodes: dict[int, Node], profile: Profile, metric: int, statistic: str) -> None:
    samples = sampling_error.Samples(profile, metric)
    if not samples.count:
        return
    exclusive, inclusive = samples.by_path()
    zeros, numbers = np.zeros(len(exclusive)), np.arange(len(exclusive))
    variances = Rows.of(np.column_stack([zeros, numbers, zeros, zeros, exclusive, inclusive]))
    _, rows = paths.cut(profile.paths, variances, profile.depth)
    for path, own, whole in zip(
        rows.item.tolist(), rows.exclusive[:, 0], rows.inclusive[:, 0], strict=True
    ):
        if node := nodes.get(path):
            node.exclusive_error = sampling_error.margin(own, profile.rank_count, statistic)
            node.inclusive_error = sampling_error.margin(whole, profile.rank_count, statistic)


def _measured(profile: Profile, metric: int, statistic: str) -> tuple[Paths, dict[int, Node]]:
    """The paths as the measurement cuts them, and a node for each that has values."""
    cut, rows = paths.cut(profile.paths, profile.tree, profile.depth)
    summary = Summary.of(profile, rows, len(cut), metric)
    statistic = statistic if statistic == "total" or not profile.summarized else "mean"
    columns = (summary.calls, summary.exclusive, summary.inclusive)
    table = np.column_stack([column.of(statistic) for column in columns]).tolist()
    present = np.flatnonzero(np.bincount(rows.item, minlength=len(cut))).tolist()
    nodes = {path: Node(int(cut.function[path]), *table[path]) for path in present}
    _add_errors(nodes, profile, metric, statistic)
    return cut, nodes


def _sorted(roots: list[Node]) -> list[Node]:
    for siblings in (roots, *(node.children for node, _ in walk(roots))):
        siblings.sort(key=lambda node: -node.inclusive)
    return roots


def top_down(profile: Profile, metric: int, statistic: str = "mean") -> list[Node]:
    """A path that lost its root goes back into the tree where only one path can have led to it.
    Otherwise it stays a root, with its known callers."""
    cut, nodes = _measured(profile, metric, statistic)
    parents = cut.parent.tolist()
    rootless = [path for path in nodes if parents[path] >= 0 and parents[path] not in nodes]
    frames = paths.last_frames(cut) if rootless else []
    ending_in = defaultdict(list)
    for length in {len(frames[path]) - 1 for path in rootless}:
        for path in nodes:
            if len(frames[path]) >= length:
                ending_in[frames[path][-length:]].append(path)
    for path in rootless:
        candidates = ending_in[frames[path][:-1]]
        parents[path] = candidates[0] if len(candidates) == 1 else -1
        above = parents[path]
        while above in nodes and above != path:
            above = parents[above]
        if above == path:  # A recursion would hang below itself.
            parents[path] = -1
        nodes[path].callers = frames[path][:-1] if parents[path] < 0 else ()
    roots: list[Node] = []
    for path, node in nodes.items():
        (nodes[parents[path]].children if parents[path] >= 0 else roots).append(node)
    return _sorted(roots)


def bottom_up(profile: Profile, metric: int, statistic: str = "mean") -> list[Node]:
    """Roots are functions. Below each are its callers, with the part of its exclusive value that
    came through them, as their `inclusive`."""
    top = Node(-1)
    found: dict[tuple[int, int], Node] = {}
    stack: list[tuple[int, ...]] = []
    for node, depth in walk(top_down(profile, metric, statistic)):
        stack[depth:] = [(*node.callers, node.function)]
        above = top
        for function in (f for part in reversed(stack) for f in reversed(part)):
            if (id(above), function) not in found:
                above.children.append(found.setdefault((id(above), function), Node(function)))
            above = found[id(above), function]
            above.calls += node.calls
            above.inclusive += node.exclusive
            above.inclusive_error = math.hypot(above.inclusive_error, node.exclusive_error)
    # A function's paths take samples from each other, so its error is less than theirs together.
    variances = sampling_error.Samples(profile, metric).by_function()
    for root in top.children:
        root.exclusive = root.inclusive
        error = sampling_error.margin(variances[root.function], profile.rank_count, statistic)
        for node, _ in walk([root]):
            if math.isclose(node.inclusive, root.inclusive):
                node.inclusive_error = error
    return _sorted(top.children)
