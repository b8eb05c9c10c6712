"""Who sends what to whom."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taucmd.analysis import events
from taucmd.data.columns import Columns, Floats, Ints, sum_by
from taucmd.data.events import Event
from taucmd.data.numbering import numbered
from taucmd.data.profile import Profile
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


def matrix(profile: Profile) -> Traffic:
    is_fetched = np.array([event == _FETCHED for event in profile.events], bool)
    is_pushed = np.array([event == _PUSHED for event in profile.events], bool)
    rows = profile.event_rows.of_items(is_fetched | is_pushed)
    own, fetched = profile.threads[rows.thread, 0], is_fetched[rows.item]
    sender, receiver = np.where(fetched, rows.peer, own), np.where(fetched, own, rows.peer)
    pairs, firsts = numbered(sender, receiver)
    messages, sizes = (
        sum_by(pairs, values, len(firsts)).round()
        for values in (rows.count, rows.count * rows.mean)
    )
    return Traffic(sender[firsts], receiver[firsts], messages.astype(np.int64), sizes)
