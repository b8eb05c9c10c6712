"""Who sends what to whom."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taucmd.analysis import events
from taucmd.data import intervals
from taucmd.data.columns import Columns, Flags, Floats, Ints, sum_by
from taucmd.data.events import Event, EventRows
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


def _is_traffic(profile: Profile) -> Flags:
    return np.array([event in (_PUSHED, _FETCHED) for event in profile.events], bool)


def counted_in(profile: Profile, rows: EventRows) -> Traffic:
    """They are of any of the profile's events."""
    rows = rows.where(_is_traffic(profile)[rows.item])
    is_fetched = np.array([event == _FETCHED for event in profile.events], bool)
    own, fetched = profile.threads[rows.thread, 0], is_fetched[rows.item]
    sender, receiver = np.where(fetched, rows.peer, own), np.where(fetched, own, rows.peer)
    return by_pair(sender, receiver, rows.count, rows.count * rows.mean)


def matrix(profile: Profile) -> Traffic:
    return counted_in(profile, profile.event_rows.of_items(_is_traffic(profile)))


def _traced(trace: Trace) -> tuple[Ints, Traffic]:
    """The rows of the sends that count, and an entry for each of them."""
    sends, receives = matching.messages(trace)
    if trace.intervals is not None:
        begins = trace["begin"][sends]
        is_inside = intervals.overlaps(begins, begins + 1, trace.intervals) > 0
        sends, receives = sends[is_inside], receives[is_inside]
    ranks = trace.profile.threads[trace.transfer_threads(), 0]
    ones, sizes = np.ones(len(sends), np.int8), trace["bytes"][sends].astype(np.float64)
    return sends, Traffic(ranks[sends], ranks[receives], ones, sizes)


def _added_up(traffic: Traffic) -> Traffic:
    return by_pair(traffic.sender, traffic.receiver, traffic.messages, traffic.bytes)


def traced_between(trace: Trace, edges: Ints) -> list[Traffic]:
    """What was sent between each two of these times."""
    sends, each = _traced(trace)
    bins = np.searchsorted(edges, trace["begin"][sends], "right")
    return [_added_up(each.where(bins == number)) for number in range(1, len(edges))]


def traffic_of(result: Result) -> Traffic:
    """As the profile counted it, or else as its trace has it."""
    profile = result.require_profile()
    if len(counted := matrix(profile)) or not result.trace:
        return counted
    found = _added_up(_traced(result.trace)[1])
    return found.where(np.isin(found.sender, profile.ranks))
