"""A run of one thread's events, as arrays. Times are in nanoseconds."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from taucmd.data.columns import Floats, Ints
from taucmd.data.numbering import stable_order

BLOCK_EVENTS = 1 << 18

# RESUME is an ENTER that goes on with a call that was counted before. From SEND on, an event is a
# transfer. SEND_DONE is where a nonblocking send was waited for.
ENTER, RESUME, LEAVE, SAMPLE, VALUE, SEND, RECEIVE, SEND_DONE, COLLECTIVE = range(9)

TRANSFER = np.dtype(
    [
        ("kind", "u1"),
        ("path", "i4"),  # of the call, and when it began and ended
        ("begin", "i8"),
        ("end", "i8"),
        ("posted", "i8"),  # of a receive
        ("peer", "i4"),  # a rank, or the root of a collective; -1 if none
        ("tag", "i4"),  # of a collective, 1 if no rank can leave it before all have entered
        ("communicator", "i4"),  # 0 is the world
        ("bytes", "i8"),
        # Shared by the parts of one message, or of one collective; -1 if the others are missing.
        # Until they are matched, a nonblocking send and its SEND_DONE have a serial number here.
        ("id", "i8"),
    ]
)
TIMES = ("begin", "end", "posted")
Transfers = NDArray[Any]


class TransferColumns(Protocol):
    """All transfers of a trace, thread by thread. A column may be read anew each time."""

    def __getitem__(self, field: str, /) -> Ints: ...


@dataclass(frozen=True)
class Block:
    time: Ints
    kind: Ints
    item: Ints  # a path; for a VALUE, the number of its event
    within: Ints  # the path of the timer that was innermost up to the event; at first, the root
    values: Floats = field(default_factory=lambda: np.zeros(0))  # one for each VALUE
    transfers: Transfers = field(default_factory=lambda: np.zeros(0, TRANSFER))


@dataclass(frozen=True)
class Nesting:
    """Which timers were open around each event of a block. The item of no timer is -1."""

    _items: Ints
    _times: Ints
    _innermost: Ints  # a place in those two: before the first event, and then after each

    @property
    def before(self) -> Ints:
        return self._items[self._innermost[:-1]]

    @property
    def after(self) -> Ints:
        return self._items[self._innermost[1:]]

    def since(self, events: Ints) -> Ints:
        """When the timer was entered that is innermost before each of these."""
        return self._times[self._innermost[events]]


class TimerStack:
    """Follows which timers are open, from block to block. Raises ValueError if none is to close."""

    def __init__(self) -> None:
        self.items, self.times = np.zeros(0, np.int32), np.zeros(0, np.int64)

    def follow(self, time: Ints, kind: Ints, item: Ints) -> Nesting:
        # The open timers come first, as if just entered; and before them one for depth 0.
        carried = len(self.items) + 1
        items = np.concatenate([[-1], self.items, item], dtype=np.int32)
        times = np.concatenate([[0], self.times, time])
        enters = np.concatenate([np.ones(carried, bool), kind <= RESUME])
        steps = enters.astype(np.int8)
        steps[carried:] -= kind == LEAVE
        depth = np.cumsum(steps, dtype=np.int32) - 1
        if depth.min() < 0:
            raise ValueError("a timer is left that was not entered")
        # Among the events that end at one depth, each is inside the last that entered a timer.
        order = stable_order(depth)
        entered = np.flatnonzero(enters[order])
        innermost = np.empty(len(order), np.int64)
        innermost[order] = np.repeat(order[entered], np.diff(entered, append=len(order)))
        entries = order[entered]
        last = np.searchsorted(depth[entries], np.arange(1, depth[-1] + 1, dtype=np.int32), "right")
        self.items, self.times = items[entries[last - 1]], times[entries[last - 1]]
        return Nesting(items, times, innermost[carried - 1 :])
