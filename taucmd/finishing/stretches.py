"""Makes a profile's rows for stretches of a time axis, as finishing does for the whole run."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from taucmd.data import intervals
from taucmd.data import metadata as keys
from taucmd.data.axis import Axis, Course, Values
from taucmd.data.columns import Flags, Floats, Ints, sum_by
from taucmd.data.events import NO_PEER, EventRows
from taucmd.data.metadata import Metadata, Numbers
from taucmd.data.numbering import numbered
from taucmd.finishing.batches import Batch, shared_out
from taucmd.finishing.cutting import Cut, Cutter
from taucmd.finishing.sharing import Absences, Cells, Lives


class Stretch(NamedTuple):
    thread: int  # of the axis
    cut: Cut
    idle: int  # nanoseconds after an OpenMP worker's last region


def stretches_of(
    axis: Axis, thread: int, course: Course, wanted: Iterable[Ints], borrows_samples: bool = False
) -> list[Stretch]:
    """One for each set of intervals, with what the profile has of it."""
    extents, measured = axis.extents, axis.measured(thread)
    cutter = Cutter(axis.plan.targets, course, extents.root[thread], extents.start[thread])
    idle = intervals.between(extents.end_of_work[thread], extents.end[thread])
    kept = (intervals.common(each, measured) for each in wanted)
    return [
        Stretch(
            thread,
            cutter.cut(each, borrows_samples),
            intervals.length(intervals.common(each, idle)),
        )
        for each in kept
    ]


def measured(axis: Axis, courses: Iterable[tuple[int, Course]]) -> list[Stretch]:
    """For each of those threads, all that the axis's parts have of it."""
    always = [intervals.between(0, intervals.FOREVER)]
    return [stretches_of(axis, thread, course, always)[0] for thread, course in courses]


def _counts(place: int, cut: Cut, counters: int) -> Cells:
    node, counter, amount = cut.counted
    values = np.where(counter[:, None] == np.arange(counters), amount[:, None], 0.0)
    return Cells(np.full(len(node), place), node, values)


def batch_of(axis: Axis, first: int, stretches: Sequence[Stretch]) -> Batch:
    """Each stretch becomes a thread. `first` is the number of the first."""
    extents, count = axis.extents.where(np.array([s.thread for s in stretches])), len(stretches)
    lives = Lives(
        root=extents.root,
        current=extents.root,
        open_ticks=np.zeros(count, np.int64),
        idle_ticks=np.array([each.idle for each in stretches]),
        stray_wait_ticks=np.array([round(each.cut.stray_wait) for each in stretches]),
        seconds_per_tick=np.full(count, 1e-9),
        sampling_period=extents.sampling_period / 1e9,
        call_cost=np.column_stack([extents.cost_inside, extents.cost_outside]),
    )
    cuts, counters = [each.cut for each in stretches], len(axis.plan.counter_units)
    cells = (replace(cut.cells, thread=cut.cells.thread + at) for at, cut in enumerate(cuts))
    counts = (_counts(at, cut, counters) for at, cut in enumerate(cuts))
    return shared_out(axis.plan, first, lives, Cells.joined(cells), Cells.joined(counts))


@np.errstate(over="ignore", invalid="ignore")
def events_of(
    axis: Axis, first: int, stretches: Sequence[Stretch], on_paths: Flags | None = None
) -> EventRows:
    """A slice keeps only an event's count and total, so the extremes and the deviation are those
    of its call path in the whole run. A level, such as the memory in use, has those of the slices'
    means. `on_paths` keeps only the events that happened on some call paths."""
    values = Values.joined(each.cut.values for each in stretches)
    shares = np.concatenate([each.cut.value_shares for each in stretches])
    thread = np.repeat(np.arange(len(stretches)), [len(each.cut.values) for each in stretches])
    groups, firsts = numbered(thread, values.node, values.peer)
    events = axis.events.where(np.searchsorted(axis.events.node, values.node[firsts]))
    weights, means = values.count * shares, values.total / values.count
    count, total, squares = (
        sum_by(groups, weights * means**power, len(firsts)) for power in range(3)
    )
    most, least, mean = means[firsts], means[firsts], total / count
    np.maximum.at(most, groups, means)
    np.minimum.at(least, groups, means)
    of_slices = [most, least, mean, squares / count]
    of_run = [values.most[firsts], values.least[firsts], mean, values.variance[firsts] + mean**2]
    figures = np.column_stack([np.round(count), *np.where(events.is_level > 0, of_slices, of_run)])
    figures[:, -1] *= figures[:, 0]
    thread, peers, no_peers = (
        thread[firsts] + first,
        values.peer[firsts],
        np.full(len(firsts), NO_PEER),
    )
    is_wanted = np.ones(len(firsts), bool) if on_paths is None else on_paths[events.path]
    parts = [
        EventRows.of(thread, item, peer, figures).where(is_wanted & (item >= 0))
        for item, peer in (
            (events.own, no_peers),
            (events.of_all_files, no_peers),
            (events.in_context, no_peers),
            (np.where(peers == NO_PEER, -1, events.by_peer), peers),
        )
    ]
    return EventRows.joined(parts).coalesced()


def _lengths(axis: Axis, starts: Ints, ends: Ints) -> Floats:
    """For each of the profile's threads, how much its parts have of the time between these."""
    parts = axis.within(starts, ends).parts
    return sum_by(parts.thread, parts.end - parts.start, len(axis.extents))[axis.threads]


def with_times_of(metadata: Metadata, axis: Axis, absences: Absences) -> Metadata:
    """Replaces the figures of the whole run by those of the axis's parts."""
    extents = axis.extents
    life, in_mpi = (
        _lengths(axis, extents.start, extents.end),
        _lengths(axis, extents.mpi_start, extents.mpi_end),
    )
    share = np.minimum(1, in_mpi / np.maximum(absences.between_mpi, 1))
    nanoseconds = {
        keys.RUNNING: np.maximum(life - absences.blocked - absences.core_wait, 0),
        keys.WAITING_FOR_CORE: absences.core_wait,
        keys.MPI_WINDOW: in_mpi,
        keys.MPI_WINDOW_CORE_WAIT: absences.core_wait_between_mpi * share,
    }
    is_known = {key: np.isfinite(metadata.numbers(key)) for key in nanoseconds}
    is_known[keys.MPI_WINDOW_CORE_WAIT] = is_known[keys.MPI_WINDOW]
    columns = {
        key: Numbers.of(np.where(is_known[key], values / 1e9, np.nan), 9)
        for key, values in nanoseconds.items()
    }
    rest = metadata.without(*columns)
    known = {key: column for key, column in columns.items() if len(column.thread)}
    return replace(rest, varying=rest.varying | known)
