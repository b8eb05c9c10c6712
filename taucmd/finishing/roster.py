"""The threads that the profile has, in its order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taucmd.data.columns import Flags, Floats, Ints
from taucmd.data.numbering import run_starts, spans_of
from taucmd.finishing.part import NO_NODE, Threads
from taucmd.finishing.processes import Member
from taucmd.finishing.reduced_run import ReducedRun
from taucmd.finishing.sharing import Lives

_IDLE_SHARE = 0.01
# A thread that was alive at the end has had no check since its last sample. A longer gap than
# this many periods and a kernel tick means that it was not running.
_IDLE_PERIODS, _TICK_SECONDS = 2, 0.01


@dataclass(frozen=True)
class Roster(Threads):
    row: Ints  # among the run's threads
    member: Ints
    identity: Ints  # columns: rank, context, thread
    end: Ints  # in ticks, also for one that was alive when its process ended
    # For one that was blocked at the end: a node for that, and for how long. Else NO_NODE.
    tail: Ints
    tail_ticks: Ints
    # Of its process:
    seconds_per_tick: Floats
    sampling_period: Floats
    call_cost: Floats  # columns: ticks inside a timed call, and outside

    @property
    def life(self) -> Ints:
        return self.end - self.start_ticks

    @property
    def is_released(self) -> Flags:
        """Whether it was an idle OpenMP worker from `released_ticks` on."""
        return (self.last_ticks < self.released_ticks) & (self.released_ticks < self.end)

    @property
    def end_of_work(self) -> Ints:
        return np.where(self.is_released, self.released_ticks, self.end)

    def lives(self) -> Lives:
        return Lives(
            self.root,
            self.current,
            np.maximum(self.end_of_work - self.last_ticks, 0),
            self.end - self.end_of_work,
            self.stray_wait_ticks,
            self.seconds_per_tick,
            self.sampling_period,
            self.call_cost,
        )


def _works(threads: Threads, end: Ints) -> Flags:
    """The helpers that MPI and thread pools keep asleep would bury the rest."""
    life = end - threads.start_ticks
    ran_to_its_end = (
        (threads.checked_ticks != 0) & (threads.end_ticks != 0) & (threads.blocked_ticks < life / 2)
    )
    is_busy = threads.sampled_ticks > _IDLE_SHARE * life
    works: Flags = threads.has_timers | is_busy | ran_to_its_end | (threads.crash_signal != 0)
    return works


def _in_order(threads: Threads, member: Ints, main_tid: Ints, works: Flags) -> Ints:
    """The rows of those that are kept. Java's launcher only waits for the thread that runs `main`,
    so a process's first is that one."""
    firsts, rows = run_starts(member), np.arange(len(member))
    mains = np.flatnonzero(threads.tid == main_tid)[::-1]
    firsts[member[mains]] = mains
    first, tid = firsts[member], threads.tid
    # Threads start in any order, but get ids as they are made. Ids wrap; a device's is negative.
    order = np.lexsort((np.maximum(tid, 0), tid < tid[first], tid < 0, rows != first, member))
    is_kept = (rows == first) | (works & (rows > first))
    return order.compress(is_kept[order])


def _note_tails(run: ReducedRun, roster: Roster) -> None:
    unchecked = roster.end_of_work - np.maximum(roster.checked_ticks, roster.last_ticks)
    longest = _IDLE_PERIODS * roster.sampling_period + _TICK_SECONDS
    is_idle = (roster.checked_ticks != 0) & (unchecked * roster.seconds_per_tick > longest)
    where = np.where(roster.current != NO_NODE, roster.current, roster.root)
    where = np.where(roster.blocked_in != NO_NODE, roster.blocked_in, where)
    roster.tail[is_idle] = [run.tree.blocked_below(node) for node in where[is_idle].tolist()]
    roster.tail_ticks[is_idle] = unchecked[is_idle]


def roster_of(run: ReducedRun, members: list[Member]) -> Roster:
    def by_member(value: Callable[[Member], Any], kind: type = np.float64) -> NDArray[Any]:
        return np.array([value(each) for each in members], kind)

    counts = by_member(lambda each: len(each.process.threads), np.int64)
    rows = spans_of(by_member(lambda each: each.process.threads.start, np.int64), counts)
    member, threads = np.repeat(np.arange(len(members)), counts), run.threads.where(rows)
    process_end = by_member(lambda each: min(each.end_ticks, 2**62), np.int64)[member]
    end = np.where(threads.end_ticks != 0, threads.end_ticks, process_end)
    end = np.maximum(end, threads.last_ticks)
    main_tid = by_member(lambda each: each.process.number("main thread") or np.nan)[member]
    kept = _in_order(threads, member, main_tid, _works(threads, end))
    member = member[kept]
    starts = run_starts(member)
    numbers = spans_of(np.zeros_like(starts), np.diff(starts, append=len(member)))
    processes = by_member(lambda each: (each.node % 2**31, each.context % 2**31), np.int32)
    roster = Roster(
        **threads.where(kept).columns(),
        row=rows[kept],
        member=member,
        identity=np.column_stack([processes[member], numbers]).astype(np.int32),
        end=end[kept],
        tail=np.full(len(kept), NO_NODE),
        tail_ticks=np.zeros(len(kept), np.int64),
        seconds_per_tick=by_member(lambda each: each.process.seconds_per_tick)[member],
        sampling_period=by_member(lambda each: each.process.sampling_period)[member],
        call_cost=by_member(lambda each: each.process.call_cost())[member],
    )
    _note_tails(run, roster)
    return roster
