"""Whole-tree operations on arrays. They take a step for each level, and none for each node."""

from functools import cached_property

import numpy as np

from taucmd.data.columns import Flags, Floats, Ints
from taucmd.data.numbering import combined, run_starts, stable_order


def add_rows(totals: Floats, targets: Ints, values: Floats) -> None:
    """Adds each row of `values` to the row of `totals` that `targets` names."""
    width = totals[:1].size
    cells = targets if totals.ndim == 1 else (targets[:, None] * width + np.arange(width)).ravel()
    np.add.at(totals.reshape(-1), cells, values.reshape(-1))


class Forest:
    def __init__(self, parent: Ints) -> None:
        """A root's parent is -1."""
        self.parent = parent.astype(np.int64, copy=False)

    @cached_property
    def depth(self) -> Ints:
        """0 for a root. Each round doubles how far up every node has looked."""
        above = np.concatenate([self.parent, [-1]])
        depth = (above >= 0).astype(np.int64)
        while (above >= 0).any():
            depth += depth[above]
            above = above[above]
        return depth[:-1]

    @cached_property
    def levels(self) -> list[Ints]:
        """The nodes of each depth from 1 on."""
        order = stable_order(self.depth)
        return list(np.split(order, run_starts(self.depth[order])[1:]))[1:]

    def summed_up(self, values: Floats) -> Floats:
        """Each node's value, or row of values, together with those of all below it."""
        totals = np.array(values, np.float64, order="C")
        for level in reversed(self.levels):
            add_rows(totals, self.parent[level], totals[level])
        return totals

    def innermost(self, marked: Flags) -> Ints:
        """For each node, the nearest marked one from itself upwards; or else its root."""
        found = np.arange(len(self.parent))
        for level in self.levels:
            found[level] = np.where(marked[level], level, found[self.parent[level]])
        return found

    def outermost(self, marked: Flags) -> Ints:
        """For each node, the farthest marked one from itself upwards; or else -1."""
        found = np.where(marked, np.arange(len(self.parent)), -1)
        for level in self.levels:
            outer = found[self.parent[level]]
            found[level] = np.where(outer >= 0, outer, found[level])
        return found

    def least_from_root(self, values: Floats) -> Floats:
        """For each node, the least value on its path."""
        least = values.copy()
        for level in self.levels:
            least[level] = np.minimum(least[level], least[self.parent[level]])
        return least

    @cached_property
    def sizes(self) -> Ints:
        """Of each node's subtree."""
        return self.summed_up(np.ones(len(self.parent))).astype(np.int64)

    def positions(self, priority: Floats | None = None) -> Ints:
        """Each node's place in a listing that has its subtree right after it. Of siblings, the one
        with the highest priority comes first."""
        siblings = np.arange(len(self.parent))
        if priority is not None:
            siblings = np.argsort(-priority, kind="stable")
        siblings = siblings[stable_order(self.parent[siblings] + 1)]
        before = np.cumsum(self.sizes[siblings]) - self.sizes[siblings]
        firsts = run_starts(self.parent[siblings])
        found = np.empty(len(self.parent), np.int64)
        found[siblings] = before - np.repeat(before[firsts], np.diff(firsts, append=len(before)))
        for level in self.levels:
            found[level] += found[self.parent[level]] + 1
        return found

    def is_first_with(self, keys: Ints) -> Flags:
        """Whether a node has no ancestor with the same key. In a recursion, only that one's
        inclusive value counts: it holds the others'."""
        count = len(keys)
        starts = combined(keys) * (count + 1) + self.positions()
        order = np.argsort(starts)
        covered_to = np.maximum.accumulate((starts + self.sizes)[order])
        found = np.ones(count, bool)
        found[order[1:]] = starts[order[1:]] >= covered_to[:-1]
        return found
