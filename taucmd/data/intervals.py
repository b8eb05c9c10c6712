"""Sets of times. Each is an array with rows of start and end, in order and not overlapping."""

import numpy as np

from taucmd.data.columns import Floats, Ints
from taucmd.data.numbering import spans_of

FOREVER = 2**62


def between(start: float, end: float) -> Ints:
    return np.array([[start, end]], np.int64)


def length(intervals: Ints) -> int:
    return int((intervals[:, 1] - intervals[:, 0]).sum())


def pieces(starts: Ints, ends: Ints, intervals: Ints) -> tuple[Ints, Ints, Ints]:
    """What the intervals have of some spans: for each piece its span's row, its start and end."""
    firsts = np.searchsorted(intervals[:, 1], starts, "right")
    counts = np.maximum(np.searchsorted(intervals[:, 0], ends) - firsts, 0)
    rows, met = np.repeat(np.arange(len(starts)), counts), intervals[spans_of(firsts, counts)]
    return rows, np.maximum(starts[rows], met[:, 0]), np.minimum(ends[rows], met[:, 1])


def common(first: Ints, second: Ints) -> Ints:
    _, starts, ends = pieces(first[:, 0], first[:, 1], second)
    return np.column_stack([starts, ends])[ends > starts]


def overlaps(starts: Ints, ends: Ints, intervals: Ints) -> Floats:
    """How much of each span is in the intervals."""
    if not len(intervals):
        return np.zeros(len(starts))
    lengths = intervals[:, 1] - intervals[:, 0]
    before = np.cumsum(lengths) - lengths

    def up_to(times: Ints) -> Ints:
        latest = np.maximum(np.searchsorted(intervals[:, 0], times, "right") - 1, 0)
        covered: Ints = before[latest] + np.clip(times - intervals[latest, 0], 0, lengths[latest])
        return covered

    return (up_to(ends) - up_to(starts)).astype(np.float64)
