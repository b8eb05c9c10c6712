"""Events: values that were noted again and again, such as the sizes of messages."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from taucmd.data.columns import Floats, Ints, Keyed, sum_by
from taucmd.data.numbering import numbered
from taucmd.event_kinds import EventKind

NO_PEER = -1


class Event(NamedTuple):
    """One value can count under several: for all files, for its own, and for its call path."""

    kind: EventKind = EventKind.NAMED
    name: str = ""  # of a named event or a power zone; for I/O, "MPI-IO" or nothing
    file: str = ""  # that was read or written, or the source file that allocated
    line: int = 0
    path: tuple[str, ...] = ()  # the functions that it happened in, outermost first
    by_peer: bool = False  # whether its rows are split by the rank at the other end

    def as_json(self) -> list[Any]:
        return [self.kind.value, *self[1:]]

    @staticmethod
    def from_json(fields: list[Any]) -> "Event":
        kind, name, file, line, path, by_peer = fields
        return Event(EventKind(kind), name, file, line, tuple(path), by_peer)


@dataclass(frozen=True)
class EventRows(Keyed):
    peer: Ints
    count: Floats
    most: Floats
    least: Floats
    mean: Floats
    squares: Floats  # their sum

    @staticmethod
    def of(thread: Ints, item: Ints, peer: Ints, values: Floats) -> "EventRows":
        """`values` has a column for each field from `count` on."""
        thread, item, peer = (np.asarray(column, np.int32) for column in (thread, item, peer))
        return EventRows(thread, item, peer, *np.asarray(values, np.float64).reshape(-1, 5).T)

    @staticmethod
    def none() -> "EventRows":
        none = np.zeros(0, np.int32)
        return EventRows.of(none, none, none, np.zeros(0))

    def values(self) -> Floats:
        return np.column_stack([self.count, self.most, self.least, self.mean, self.squares])

    @np.errstate(over="ignore", invalid="ignore")
    def coalesced(self) -> "EventRows":
        """One row for each item, thread and peer that has a count, sorted by those."""
        rows = self.where(self.count > 0)
        groups, firsts = numbered(rows.item, rows.thread, rows.peer)
        count, total, squares = (
            sum_by(groups, values, len(firsts))
            for values in (rows.count, rows.count * rows.mean, rows.squares)
        )
        most, least = rows.most[firsts], rows.least[firsts]
        np.maximum.at(most, groups, rows.most)
        np.minimum.at(least, groups, rows.least)
        thread, item, peer = rows.thread[firsts], rows.item[firsts], rows.peer[firsts]
        return EventRows(thread, item, peer, count, most, least, total / count, squares)
