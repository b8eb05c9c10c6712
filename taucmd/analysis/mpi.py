"""Who sends what to whom."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taucmd.analysis import events
from taucmd.data import intervals
from taucmd.data.columns import Columns, Floats, Ints, sum_by
from taucmd.data.events import Event
from taucmd.data.numbering import numbered
from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.data.trace import matching
from taucmd.data.trace.trace import Trace
from taucmd.event_kinds import EventKind

_PUSHED, _FETCHED = Event(EventKind.SENT, by_peer=True), Event(EventKind.FETCHED, by_peer=True)


class Pair(NamedTuple):
    sender: int
    receiver: int
    messages: int
    bytes: float


@dataclass(frozen=True)
class Traffic(Columns):
    sender: Ints
    receiver: Ints
    messages: Ints
    bytes: Floats

    def pairs(self) -> list[Pair]:
        return list(map(Pair, *(column.tolist() for column in self.columns().values())))


def sent(profile: Profile) -> events.Statistics | None:
    """The sizes of all messages."""
    return events.totals(profile, [EventKind.SENT]).get(Event(EventKind.SENT))


def by_pair(sender: Ints, receiver: Ints, counts: Floats | Ints, sizes: Floats) -> Traffic:
    pairs, firsts = numbered(sender, receiver)
    messages, totals = (sum_by(pairs, values, len(firsts)).round() for values in (counts, sizes))
    return Traffic(sender[firsts], receiver[firsts], messages.astype(np.int64), totals)


def matrix(profile: Profile) -> Traffic:
    is_fetched = np.array([event == _FETCHED for event in profile.events], bool)
    is_pushed = np.array([event == _PUSHED for event in profile.events], bool)
    rows = profile.event_rows.of_items(is_fetched | is_pushed)
    own, fetched = profile.threads[rows.thread, 0], is_fetched[rows.item]
    sender, receiver = np.where(fetched, rows.peer, own), np.where(fetched, own, rows.peer)
    return by_pair(sender, receiver, rows.count, rows.count * rows.mean)


def _of_trace(trace: Trace) -> Traffic:
    sends, receives = matching.messages(trace)
    if trace.intervals is not None:
        begins = trace["begin"][sends]
        is_inside = intervals.overlaps(begins, begins + 1, trace.intervals) > 0
        sends, receives = sends[is_inside], receives[is_inside]
    ranks = trace.profile.threads[trace.transfer_threads(), 0]
    sizes = trace["bytes"][sends].astype(np.float64)
    return by_pair(ranks[sends], ranks[receives], np.ones(len(sends)), sizes)


def traffic_of(result: Result) -> Traffic:
    """As the profile counted it, or else as its trace has it."""
    profile = result.require_profile()
    if len(counted := matrix(profile)) or not result.trace:
        return counted
    traced = _of_trace(result.trace)
    return traced.where(np.isin(traced.sender, profile.ranks))
