"""What made ranks wait, and the critical path.

A wait is charged to what the late thread did more of than the one that waited, since the two last
met. So work that both do is not blamed for coming last.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from taucmd.concurrency import side_by_side
from taucmd.data import intervals
from taucmd.data.columns import Floats, Ints, sum_by
from taucmd.data.forest import Forest
from taucmd.data.functions import Role
from taucmd.data.trace.blame import Blame, Debtor
from taucmd.data.trace.critical_path import CriticalPath
from taucmd.data.trace.shares import NO_WAIT, Causes, Shares, WaitKind
from taucmd.data.trace.states import spans
from taucmd.data.trace.trace import Trace
from taucmd.data.trace.waits import ByThread, Waits, find_waits
from taucmd.data.trace.weights import Weight
from taucmd.data.trace.work import Tally, Work, excess
from taucmd.progress import tracked

_DOING = "Finding what ranks waited for"


def _shares(thread: int, kind: int, paths: Ints, seconds: Floats) -> Shares:
    paths = paths.astype(np.int32)
    threads, kinds, counts = (np.full_like(paths, value) for value in (thread, kind, 0))
    return Shares(threads, paths, seconds, kinds, counts)


def _charged(forest: Forest, blame: Blame, compared: dict[Debtor, list[Work]]) -> Iterator[Shares]:
    """If no call path is clear, the root has it all."""
    for (thread, kind), debtors in groupby(blame.seconds, key=lambda each: each[:2]):
        seconds = np.zeros(len(forest.parent))
        for debtor in debtors:
            by_path = excess(forest, Work.joined(compared[debtor]))
            if not by_path.any():
                by_path[np.argmin(forest.parent)] = 1
            seconds += blame.seconds[debtor] * by_path / by_path.sum()
        yield _shares(thread, kind, np.flatnonzero(seconds), seconds[seconds != 0])


def _where_waited(waits: Waits, threads: int, counted: Ints | None) -> Iterator[Shares]:
    if counted is not None:
        rows, starts, ends = intervals.pieces(waits.start, waits.end, counted)
        waits = replace(waits.where(rows), start=starts, end=ends)
    bounds = np.searchsorted(waits.thread, np.arange(threads + 1)).tolist()
    for thread in range(threads):
        own = waits.where(slice(*bounds[thread : thread + 2]))
        cells = own.path.astype(np.int64) * len(WaitKind) + own.kind
        counts, seconds = np.bincount(cells), sum_by(cells, own.end - own.start, 0) / 1e9
        used = np.flatnonzero(counts)
        paths, kinds = np.divmod(used.astype(np.int32), len(WaitKind))
        yield Shares(np.full_like(paths, thread), paths, seconds[used], kinds, counts[used])


def causes_in(trace: Trace) -> Causes:
    if not trace.transfer_counts.any():
        return Causes(*[Shares.largest_first([])] * 3)
    profile, paths = trace.profile, len(trace.profile.paths)
    found, extent = find_waits(trace)
    by = ByThread(found, len(profile.threads))
    critical, blame = CriticalPath(by, *extent), Blame(by, trace.intervals)
    starts_mpi = profile.has_role([Role.MPI_START_OR_END])[profile.paths.function]

    def work_of(thread: int) -> tuple[list[Work], Work | None]:
        """For each of its sides, and on the critical path."""
        sides = blame.sides.get(thread, [])
        tallies = [Tally(Weight(side.start, side.end, side.weights), paths) for side in sides]
        weight = critical.weight_on(thread, trace.intervals)
        on_path = Tally(weight, paths) if weight else None
        for part in spans(trace.each_block(_DOING, [thread], with_transfers=False)):
            # Ranks first meet where MPI starts.
            early = part.path[: np.searchsorted(part.start, extent.first)]
            first = int(np.flatnonzero(starts_mpi[early]).max(initial=-1)) + 1
            for tally in tallies:
                tally.add(part, first)
            if on_path:
                on_path.add(part)
        for tally, side in zip(tallies, sides, strict=True):
            tally.leave_out(found.where(by.own(thread)).meeting(side.start, side.end))
        return [tally.work() for tally in tallies], on_path.work() if on_path else None

    threads = sorted({*by.causers, *blame.sides, critical.last_thread})
    compared: defaultdict[Debtor, list[Work]] = defaultdict(list)
    critical_path = []
    by_thread = tracked(side_by_side(work_of, threads), len(threads), _DOING)
    for thread, (of_sides, on_path) in zip(threads, by_thread, strict=True):
        for side, work in zip(blame.sides.get(thread, []), of_sides, strict=True):
            compared[side.debtor].append(work if thread == side.debtor.thread else work.negated())
        if on_path:
            critical_path.append(_shares(thread, NO_WAIT, on_path.path, on_path.seconds))
    causes = _charged(profile.paths.forest, blame, compared)
    waits = _where_waited(found, len(profile.threads), trace.intervals)
    return Causes._make(map(Shares.largest_first, (waits, causes, critical_path)))
