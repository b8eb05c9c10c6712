"""How each call path differs between two groups of runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from taucmd.analysis.runs import Run, common_names


@dataclass(frozen=True)
class PathChange:
    parent: int  # its place in the list, which is an earlier one; -1 for a root
    name: str
    before: float  # inclusive, for the mean rank of the mean run
    after: float
    change: float  # of its exclusive value


def path_changes(before: Sequence[Run], after: Sequence[Run]) -> list[PathChange]:
    """Empty if one side has no call paths."""
    sides = [[run for run in side if run.paths] for side in (before, after)]
    if not all(sides):
        return []
    names = iter(common_names([*sides[0], *sides[1]]))
    places: dict[tuple[int, str], int] = {}
    values = np.zeros((sum(len(run.paths) for side in sides for run in side), 2, 2))
    for side, runs in enumerate(sides):
        for run, name_of in zip(runs, names, strict=False):
            own: list[int] = []
            for path in run.paths:
                name = name_of.get(path.function, path.function.name)
                key = (own[path.parent] if path.parent >= 0 else -1, name)
                own.append(places.setdefault(key, len(places)))
                values[own[-1], side] += np.array([path.inclusive, path.exclusive]) / len(runs)
    return [
        PathChange(parent, name, whole_a, whole_b, own_b - own_a)
        for (parent, name), ((whole_a, own_a), (whole_b, own_b)) in zip(
            places, values.tolist(), strict=False
        )
    ]
