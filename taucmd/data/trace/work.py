"""What a thread did in some weighted times, and what one thread did more of than others."""

from dataclasses import dataclass, replace

import numpy as np

from taucmd.data.columns import Columns, Flags, Floats, Ints, sum_by
from taucmd.data.forest import Forest
from taucmd.data.trace.blocks import SAMPLE
from taucmd.data.trace.states import Spans
from taucmd.data.trace.waits import Waits
from taucmd.data.trace.weights import Weight

_STANDARD_ERRORS = 2.58  # 99%, as many call paths are tried


@dataclass(frozen=True)
class Work(Columns):
    """Exclusive seconds by call path. A timer's time is exact, and its samples share it out."""

    path: Ints
    seconds: Floats
    timer: Ints  # the path of the timer that its samples were in
    squares: Floats  # the sum of the squares of its samples' seconds; 0 if it has none

    def negated(self) -> "Work":
        return replace(self, seconds=-self.seconds)


class Tally:
    """One weight, added up over one thread's spans and samples."""

    def __init__(self, weight: Weight, paths: int) -> None:
        self._weight, self._by_timer = weight, np.zeros(paths)  # in seconds
        self._votes: list[tuple[Ints, Ints, Floats]] = []  # timers, paths and weights of samples

    def add(self, part: Spans, first: int = 0) -> None:
        """With `first`, all that came before that span is dropped."""
        levels, areas = self._weight.along(part.bounds)
        if first:
            self._by_timer[:], self._votes = 0, []
            levels[: first + 1], areas[:first] = 0, 0
        self._by_timer += sum_by(part.path, areas, len(self._by_timer)) / 1e9
        samples = np.flatnonzero(part.block.kind == SAMPLE)
        samples = samples[levels[samples + 1] > 1e-6]
        self._votes.append((part.path[samples], part.block.item[samples], levels[samples + 1]))

    def leave_out(self, waits: Waits) -> None:
        """They are the thread's own."""
        areas = self._weight.over(waits.start, waits.end)
        self._by_timer -= sum_by(waits.path, areas, len(self._by_timer)) / 1e9

    def work(self) -> Work:
        count, seconds = len(self._by_timer), np.where(self._by_timer > 1e-9, self._by_timer, 0)
        timers, paths, votes = map(np.concatenate, zip(*self._votes, strict=True))
        in_timer = sum_by(timers, votes, count)
        each = seconds[timers] * votes / in_timer[timers]
        seconds = np.where(in_timer > 0, 0, seconds) + sum_by(paths, each, count)
        timer = np.arange(count)
        timer[paths] = timers
        used = np.flatnonzero(seconds)
        return Work(used, seconds[used], timer[used], sum_by(paths, each**2, count)[used])


def _variances(forest: Forest, work: Work) -> Floats:
    """Of each path's inclusive seconds: those of a proportion among the samples of its timer."""
    count = len(forest.parent)
    sampled = np.where(work.squares > 0, np.abs(work.seconds), 0)
    # Taken off again at their timer, samples count only for the paths between the two.
    seconds, squares = (
        forest.summed_up(sum_by(work.path, values, count) - sum_by(work.timer, values, count))
        for values in (sampled, work.squares)
    )
    of_timer = sum_by(work.timer, sampled, count)
    of_timer = of_timer[forest.innermost(of_timer > 0)]
    # One sample more for the timer: all of a few in one place do not prove that none is elsewhere.
    one_sample = squares / np.maximum(seconds, 1e-12)
    others = 1 - seconds / np.maximum(of_timer + one_sample, 1e-12)
    return np.maximum(squares * others, 0)


def excess(forest: Forest, work: Work) -> Floats:
    """By call path, of work that has the others' seconds negated. A path gets what is clear beyond
    the error of the samples. What is clear only of several together goes to their common caller."""
    inclusive = forest.summed_up(sum_by(work.path, work.seconds, len(forest.parent)))
    is_clear: Flags = inclusive > _STANDARD_ERRORS * np.sqrt(_variances(forest, work))
    clear, below = np.where(is_clear, inclusive, 0), np.zeros(len(inclusive))
    for level in reversed(forest.levels):
        np.add.at(below, forest.parent[level], np.maximum(clear[level], below[level]))
    return np.where(clear - below > 1e-9, clear - below, 0)
