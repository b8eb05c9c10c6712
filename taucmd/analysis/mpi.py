"""Who sends what to whom."""

from collections.abc import Iterator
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


def traced(trace: Trace, edges: Ints) -> Iterator[Traffic]:
    """What was sent between each two of these times."""
    sends, receives = matching.messages(trace)
    begins = trace["begin"][sends]
    bins = np.searchsorted(edges, begins, "right")
    if trace.intervals is not None:
        bins[intervals.overlaps(begins, begins + 1, trace.intervals) == 0] = 0
    ranks, sizes = trace.profile.threads[trace.transfer_threads(), 0], trace["bytes"]
    for number in range(1, len(edges)):
        own, others = sends[is_inside := bins == number], receives[is_inside]
        yield by_pair(ranks[own], ranks[others], np.ones(len(own)), sizes[own].astype(np.float64))


def traffic_of(result: Result) -> Traffic:
    """As the profile counted it, or else as its trace has it."""
    profile = result.require_profile()
    if len(counted := matrix(profile)) or not result.trace:
        return counted
    [found] = traced(result.trace, np.array([0, intervals.FOREVER]))
    return found.where(np.isin(found.sender, profile.ranks))
