"""Puts the threads of a run on one time axis, and finds the parts that are to be measured."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from taucmd.data import intervals
from taucmd.data.axis import TIME, Changes, Course, Extents, Parts, Stays
from taucmd.data.columns import Ints
from taucmd.finishing.part import NO_NODE
from taucmd.finishing.processes import Member
from taucmd.finishing.raw import HAS_AXIS, Process
from taucmd.finishing.roster import Roster

_BEGINS, _ENDS = "part begins:", "part ends:"  # facts; see runtime/core/parts.c
_VOIDS_PARTS = ("parts are regions", "too many parts")
_MOST_NANOSECONDS = 1e17  # A damaged file could claim any time.


def has_axis(members: list[Member]) -> bool:
    return all(HAS_AXIS in member.process.facts for member in members)


def has_parts(facts: dict[str, str]) -> bool:
    """Whether MPI_Pcontrol says what to measure, by the facts of all processes."""
    was_called = f"{_BEGINS}0" in facts or f"{_ENDS}0" in facts
    return was_called and not any(fact in facts for fact in _VOIDS_PARTS)


def _switches(process: Process) -> list[int]:
    """The ticks at which measuring goes on, off, on and so on. A program whose first word is to
    turn it off has had it on from the start."""
    found = [process.start_ticks] if f"{_ENDS}0" in process.facts else []
    for number in range(len(process.facts)):
        ticks = process.number(f"{_BEGINS}{number}") or process.number(f"{_ENDS}{number}")
        if not ticks:
            break
        found.append(min(ticks, intervals.FOREVER))
    return found


class Timing:
    def __init__(self, members: list[Member], roster: Roster) -> None:
        self._members, self._roster = members, roster
        epochs = np.array([member.process.start_epoch for member in members])
        ticks = np.array([member.process.start_ticks for member in members])[roster.member]
        self._scale = roster.seconds_per_tick * 1e9
        starts = (epochs - epochs.min())[roster.member] * 1e9 + (
            roster.start_ticks - ticks
        ) * self._scale
        self._starts = starts - starts.min()
        self._open_ticks = roster.lives().open_ticks
        self.extents = self._extents()

    def _time(self, thread: int | slice, ticks: Ints) -> Ints:
        since = (ticks - self._roster.start_ticks[thread]) * self._scale[thread]
        times: Ints = np.clip(self._starts[thread] + since, 0, _MOST_NANOSECONDS).astype(np.int64)
        return times

    def _length(self, thread: int, ticks: Ints) -> Ints:
        lengths = np.clip(ticks * self._scale[thread], -_MOST_NANOSECONDS, _MOST_NANOSECONDS)
        return np.array(np.round(lengths), np.int64)

    def _in_mpi(self, fact: str, otherwise: Callable[[Member], int]) -> Ints:
        """For each thread, the time of one of its process's facts; -1 without MPI."""
        members, member = self._members, self._roster.member
        ticks = [min(m.process.number(fact) or otherwise(m), intervals.FOREVER) for m in members]
        has_mpi = np.array(["mpi begin" in each.process.facts for each in members])
        return np.where(has_mpi[member], self._time(slice(None), np.array(ticks)[member]), -1)

    def _extents(self) -> Extents:
        roster = self._roster
        ticks = (roster.start_ticks, roster.end_of_work, roster.end)
        start, end_of_work, end = np.maximum.accumulate([self._time(slice(None), t) for t in ticks])
        return Extents(
            roster.root,
            start,
            end_of_work,
            end,
            self._in_mpi("mpi begin", lambda member: member.process.start_ticks),
            self._in_mpi("mpi end", lambda member: member.end_ticks),
            np.minimum(roster.sampling_period * 1e9, _MOST_NANOSECONDS).astype(np.int64),
            roster.call_cost[:, 0] * self._scale,
            roster.call_cost[:, 1] * self._scale,
        )

    def whole_lives(self) -> Parts:
        return Parts(np.arange(len(self._roster)), self.extents.start, self.extents.end)

    def marked_parts(self) -> Parts:
        """A process that never called MPI_Pcontrol is measured whole."""
        switches = [_switches(member.process) for member in self._members]
        by_thread = []
        for thread, member in enumerate(self._roster.member.tolist()):
            life = intervals.between(self.extents.start[thread], self.extents.end[thread])
            times = np.maximum.accumulate(self._time(thread, np.array(switches[member] or [0])))
            closed = np.concatenate([times, [intervals.FOREVER] * (len(times) % 2)]).astype(
                np.int64
            )
            by_thread.append(intervals.common(closed.reshape(-1, 2), life))
        return Parts.of(by_thread)

    def _unrecorded(self, thread: int, last_slice: int) -> tuple[Changes, Stays]:
        """The time since the thread's last event, which the runtime had not yet charged."""
        roster = self._roster
        current = (
            roster.current[thread] if roster.current[thread] != NO_NODE else roster.root[thread]
        )
        nodes = np.array([current, roster.tail[thread]], np.int64)
        open_ticks = self._open_ticks[thread]
        lengths = self._length(thread, np.array([open_ticks, roster.tail_ticks[thread]]))
        same = [
            np.full(2, value)
            for value in (thread, last_slice, TIME, 0, self.extents.end_of_work[thread])
        ]
        threads, slices, counters, zeros, ends = same
        is_there = (nodes != NO_NODE) & (lengths > 0)
        changes = Changes(threads, nodes, slices, counters, zeros, lengths).where(is_there)
        return changes, Stays(threads, nodes, ends - lengths, ends, zeros).where(
            is_there & [False, True]
        )

    def _in_time(self, thread: int, course: Course) -> Course:
        slices, changes, values, stays, marks = course
        start, end = self.extents.start[thread], self.extents.end_of_work[thread]

        def time(ticks: Ints, latest: int = end) -> Ints:
            return np.clip(self._time(thread, ticks), start, latest)

        def own(rows: Ints) -> Ints:
            return np.full(len(rows), thread)

        ends = np.maximum.accumulate(np.concatenate([time(slices.end[:-1]), [end]]))
        open_changes, tail = self._unrecorded(thread, len(slices) - 1)
        seen_to = max(tail.start[0], start) if len(tail) else end
        is_time = changes.counter == TIME
        amounts = np.where(is_time, self._length(thread, changes.amount), changes.amount)
        stays = Stays(
            own(stays.thread),
            stays.node,
            time(stays.start, seen_to),
            time(stays.end, seen_to),
            stays.samples,
        )
        return Course(
            replace(
                slices,
                thread=own(ends),
                end=ends,
                stray_wait=self._length(thread, slices.stray_wait),
            ),
            Changes.joined([replace(changes, thread=own(amounts), amount=amounts), open_changes]),
            replace(values, thread=own(values.thread)),
            Stays.joined([stays.where(stays.end > stays.start), tail]),
            replace(marks, thread=own(marks.thread), start=time(marks.start), end=time(marks.end)),
        )

    def course(self, threads: range, in_ticks: Iterable[Course | None]) -> Course:
        pairs = zip(threads, in_ticks, strict=True)
        return Course.joined(self._in_time(thread, course) for thread, course in pairs if course)
