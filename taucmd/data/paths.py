"""Call paths: the whole tree of them, its flat totals, and paths of limited depth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from taucmd.data.columns import Columns, Flags, Ints
from taucmd.data.forest import Forest
from taucmd.data.numbering import Numbering, numbered
from taucmd.data.rows import Rows

MAX_FRAMES = 1000


@dataclass(frozen=True)
class Paths(Columns):
    """A parent comes before its children; a root's parent is -1."""

    parent: Ints
    function: Ints

    @cached_property
    def forest(self) -> Forest:
        return Forest(self.parent)

    @cached_property
    def is_first_call(self) -> Flags:
        """Whether a path's function is not further up on it too."""
        return self.forest.is_first_with(self.function)

    def flattened(self, tree: Rows) -> Rows:
        return tree.renumbered(self.function, self.is_first_call)

    def last_frames(self, depth: int = MAX_FRAMES) -> list[tuple[int, ...]]:
        """The functions on each path, outermost first: at most its last `depth`."""
        frames: list[tuple[int, ...]] = []
        for parent, function in zip(self.parent.tolist(), self.function.tolist(), strict=True):
            frames.append((*(frames[parent] if parent >= 0 else ()), function)[-depth:])
        return frames


class PathTable(Numbering[tuple[int, int]]):
    """Collects call paths, each keyed by its parent and its function."""

    def extend(self, path: int, functions: Sequence[int]) -> int:
        for function in functions:
            path = self[path, function]
        return path

    def finish(self) -> Paths:
        pairs = np.array(list(self), np.int32).reshape(-1, 2)
        return Paths(pairs[:, 0].copy(), pairs[:, 1].copy())


class Cut(NamedTuple):
    """Paths whose longest have lost their root. The prefixes that this leaves get no rows."""

    paths: Paths
    numbers: Ints | None = None  # of each whole path, the one that it became; None if none was cut
    is_first: Flags | None = None  # whether no path above it became the same

    def rows_of(self, tree: Rows) -> Rows:
        return tree if self.numbers is None else tree.renumbered(self.numbers, self.is_first)


def cut(paths: Paths, depth: int | None) -> Cut:
    if depth is None or depth > paths.forest.depth.max(initial=0):
        return Cut(paths)
    numbers = np.full(len(paths), -1)
    if depth < 2:
        return Cut(paths.where(slice(0)), numbers)
    ancestors = [np.arange(len(paths), dtype=np.int32)]
    parent_or_none = np.concatenate([paths.parent, [-1]]).astype(np.int32)
    for _ in range(depth - 1):
        ancestors.append(parent_or_none[ancestors[-1]])
    # Each path is spelled anew from its outermost kept frame, all paths a frame at a time.
    lengths = np.minimum(paths.forest.depth + 1, depth)
    frames, levels, count = np.array(ancestors), [], 0
    for level in range(depth):
        longer = np.flatnonzero(lengths > level)
        functions = paths.function[frames[lengths[longer] - 1 - level, longer]]
        within, firsts = numbered(numbers[longer], functions)
        levels.append(Paths(numbers[longer[firsts]], functions[firsts]))
        numbers[longer] = count + within
        count += len(firsts)
    return Cut(Paths.joined(levels), numbers, paths.forest.is_first_with(numbers))
