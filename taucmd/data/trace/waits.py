"""Wait states in a trace: when a rank sat in MPI only because another had not come yet."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taucmd.data.columns import Columns, Ints
from taucmd.data.functions import Role
from taucmd.data.numbering import stable_order
from taucmd.data.trace import matching
from taucmd.data.trace.blocks import COLLECTIVE, RECEIVE, SEND, SEND_DONE
from taucmd.data.trace.matching import rows_where
from taucmd.data.trace.shares import WaitKind
from taucmd.data.trace.trace import Trace

_KIND_OF_WAIT = np.zeros(COLLECTIVE + 1, np.int8)
_KIND_OF_WAIT[RECEIVE] = WaitKind.LATE_SENDER
_KIND_OF_WAIT[[SEND, SEND_DONE]] = WaitKind.LATE_RECEIVER
_KIND_OF_WAIT[COLLECTIVE] = WaitKind.COLLECTIVE


@dataclass(frozen=True)
class Waits(Columns):
    """One for each call that waited, sorted by thread and time. None overlap in a thread."""

    thread: Ints
    start: Ints
    end: Ints  # when `cause` came
    kind: Ints
    path: Ints
    cause: Ints  # a thread

    def meeting(self, starts: Ints, ends: Ints) -> "Waits":
        """Of one thread's, those that overlap any of these intervals."""
        first, stop = np.searchsorted(self.end, starts, "right"), np.searchsorted(self.start, ends)
        steps = np.zeros(len(self) + 1, np.int32)
        np.add.at(steps, first[stop > first], 1)
        np.subtract.at(steps, stop[stop > first], 1)
        return self.where(np.cumsum(steps[:-1], dtype=np.int32) > 0)


class ByThread:
    """Finds a thread's own waits, and those that it caused."""

    def __init__(self, waits: Waits, threads: int) -> None:
        self.waits, self._by_cause = waits, stable_order(waits.cause).astype(np.int32)
        self._own_starts, self._caused_starts = (
            np.concatenate([[0], np.cumsum(np.bincount(column, minlength=threads))])
            for column in (waits.thread, waits.cause)
        )
        self.waiters = np.flatnonzero(np.diff(self._own_starts)).tolist()
        self.causers = np.flatnonzero(np.diff(self._caused_starts)).tolist()

    def own(self, thread: int) -> slice:
        return slice(*self._own_starts[thread : thread + 2].tolist())

    def caused(self, thread: int) -> Ints:
        return self._by_cause[self._caused_starts[thread] : self._caused_starts[thread + 1]]


class Extent(NamedTuple):
    """Of all transfers."""

    first: int  # when the first began
    last: int  # when the last ended
    last_thread: int


def _last_to_come(trace: Trace, rows: Ints, ids: Ints, threads: Ints) -> Ints:
    """For each of these rows of collectives. In a broadcast or a scatter, all wait for the root."""
    profile = trace.profile
    from_root = profile.has_role([Role.MPI_FROM_ROOT])[profile.paths.function]
    is_root = trace["peer"][rows] == profile.threads[threads[rows], 0]
    order = np.lexsort((trace["begin"][rows], is_root & from_root[trace["path"][rows]]))
    last = np.zeros(int(ids.max()) + 1, rows.dtype)
    last[ids[order]] = rows[order]  # The last to be written stays.
    return last[ids]


def _awaited(trace: Trace, kind: Ints, threads: Ints) -> Ints:
    """For each transfer, the row of the one that it may have waited for; or else its own."""
    ids = trace["id"]
    awaited = np.arange(len(ids), dtype=np.min_scalar_type(-len(ids) - 1))
    sends, receives = matching.messages({"kind": kind, "id": ids})
    awaited[receives], awaited[sends] = sends, receives
    if len(done := rows_where((kind == SEND_DONE) & (ids >= 0))):
        receive_of = np.full(len(ids), -1, awaited.dtype)
        receive_of[ids[receives]] = receives
        awaited[done] = np.where(receive_of[ids[done]] >= 0, receive_of[ids[done]], done)
    if len(rows := rows_where((kind == COLLECTIVE) & (ids >= 0))):
        awaited[rows] = _last_to_come(trace, rows, ids[rows], threads)
    return awaited


def _longest_of_each_call(waits: Waits) -> Waits:
    """A call that waits for several messages waits as long as for the last."""
    is_same_thread = waits.thread[1:] == waits.thread[:-1]
    if not (is_same_thread & (waits.start[1:] <= waits.start[:-1])).any():
        return waits
    order = np.lexsort((waits.end, waits.start, waits.thread))
    starts = waits.start[order]
    return waits.where(
        order[np.concatenate([~is_same_thread | (starts[1:] != starts[:-1]), [True]])]
    )


def find_waits(trace: Trace) -> tuple[Waits, Extent]:
    """It has transfers. Their times take much room, so each field is let go before the next."""
    kind, threads = trace["kind"], trace.transfer_threads()
    awaited, senders = (
        _awaited(trace, kind, threads),
        rows_where((kind == SEND) | (kind == SEND_DONE)),
    )
    posted = trace["posted"][awaited[senders]]
    begin = trace["begin"]
    came = begin[awaited]
    came[senders] = posted
    del posted, senders
    rows, first = rows_where((begin < came) & (threads != threads[awaited])), int(begin.min())
    came, begin = came[rows], begin[rows]
    end = trace["end"]
    extent = Extent(first, int(end[last := end.argmax()]), int(threads[last]))
    # A call that ended before the other came did not need it: its message was buffered.
    has_waited = came <= end[rows]
    del end
    rows, begin, came = rows[has_waited], begin[has_waited], came[has_waited]
    kinds, paths = _KIND_OF_WAIT[np.clip(kind[rows], 0, COLLECTIVE)], trace["path"][rows]
    waits = Waits(threads[rows], begin, came, kinds, paths, threads[awaited[rows]])
    return _longest_of_each_call(waits), extent
