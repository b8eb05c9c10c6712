"""TAU's names for events."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from taucmd.data.columns import Floats, Ints
from taucmd.data.events import NO_PEER, Event, EventRows
from taucmd.data.numbering import Numbering, numbered
from taucmd.event_kinds import EventKind
from taucmd.formats.spelling import ARROW

_MESSAGES = {
    EventKind.SENT: "Message size sent to",
    EventKind.RECEIVED: "Message size received from",
    EventKind.FETCHED: "Message size fetched from",
}
_OF_FILES = {
    EventKind.BYTES_READ: "Bytes Read",
    EventKind.BYTES_WRITTEN: "Bytes Written",
    EventKind.READ_RATE: "Read Bandwidth (MB/s)",
    EventKind.WRITE_RATE: "Write Bandwidth (MB/s)",
    EventKind.READ_TIME: "Seconds Reading",
    EventKind.WRITE_TIME: "Seconds Writing",
}
_OF_MEMORY = {
    EventKind.ALLOCATED: "Heap Allocate",
    EventKind.LEAKED: "MEMORY LEAK! Heap Allocate",
    EventKind.HEAP_SIZE: "Heap Memory Used (KB)",
    EventKind.RESIDENT: "Memory Footprint (VmRSS) (KB)",
    EventKind.PEAK_RESIDENT: "Peak Memory Usage Resident Set Size (VmHWM) (KB)",
}
_OF_ZONES = {
    EventKind.POWER: "(CPU Socket Power in Watts)",
    EventKind.ENERGY: "(Energy in Joules)",
}
_OF_DEVICES = {
    EventKind.DEVICE_BUSY: "Seconds of Device Busy",
    EventKind.DEVICE_IDLE: "Seconds of Device Idle",
    EventKind.DEVICE_KEPT_WAITING: "Seconds of Host While Device Idle",
    EventKind.DEVICE_UNTIMED: "Device Work Without Times",
}
_TITLES = _MESSAGES | _OF_FILES | _OF_MEMORY | _OF_ZONES | _OF_DEVICES
_KINDS = {title: kind for kind, title in _TITLES.items()}
_BEFORE_PATH = " : "
_LONGEST_PARSED = 100_000


def _pattern(before: str, titles: dict[EventKind, str], after: str) -> re.Pattern[str]:
    title = "|".join(map(re.escape, titles.values()))
    return re.compile(rf"{before}(?P<title>{title}){after}(?: : (?P<path>.*))?", re.DOTALL)


_PATTERNS = (
    _pattern("", _MESSAGES, r" (?:all nodes|node (?P<peer>[0-9]{1,9}))"),
    _pattern("(?:(?P<name>MPI-IO) )?", _OF_FILES, "(?: <file=(?P<file>.*?)>)?"),
    _pattern(
        "", _OF_MEMORY | _OF_DEVICES, r"(?: <file=(?P<file>.*?), line=(?P<line>[0-9]{1,9})>)?"
    ),
    _pattern("(?P<name>[^ ]*) ", _OF_ZONES, ""),
)


def name_of(event: Event, peer: int = NO_PEER) -> str:
    name = " ".join(filter(None, (event.name, _TITLES.get(event.kind))))
    if event.kind in _MESSAGES:
        name += f" node {peer}" if event.by_peer else " all nodes"
    if event.line:
        name += f" <file={event.file}, line={event.line}>"
    elif event.file:
        name += f" <file={event.file}>"
    return name + _BEFORE_PATH + ARROW.join(event.path) if event.path else name


def parse(name: str) -> tuple[Event, int]:
    """An event and its peer, of which `name_of` gives the very same name."""
    for pattern in _PATTERNS if len(name) < _LONGEST_PARSED else ():
        if match := pattern.fullmatch(name):
            parts = match.groupdict("")
            peer = int(parts.get("peer") or NO_PEER)
            event = Event(
                _KINDS[parts["title"]],
                parts.get("name", ""),
                parts.get("file", ""),
                int(parts.get("line") or 0),
                tuple(parts["path"].split(ARROW)) if parts["path"] else (),
                by_peer=peer != NO_PEER,
            )
            if name_of(event, peer) == name:
                return event, peer
    own, separator, path = name.partition(_BEFORE_PATH)
    return Event(name=own, path=tuple(path.split(ARROW)) if separator else ()), NO_PEER


def parse_label(label: str) -> Event:
    """A name that has no path and no peer: one in a trace, or in a raw file of version 1."""
    for kind, title in _MESSAGES.items():
        if label == title.rpartition(" ")[0]:
            return Event(kind)
    event, _ = parse(label)
    return Event(name=label) if event.path or event.by_peer else event


@dataclass(frozen=True)
class NamedEvents:
    """Events as TAU's files have them: a row for each thread and name."""

    names: list[str]
    thread: Ints
    item: Ints
    values: Floats  # columns: count, maximum, minimum, mean, sum of squares

    @staticmethod
    def of(rows: Sequence[tuple[int, str, Sequence[float]]]) -> "NamedEvents":
        names: Numbering[str] = Numbering()
        items = np.array([names[name] for _, name, _ in rows], np.int32)
        threads = np.array([thread for thread, _, _ in rows], np.int32)
        values = np.array([values for _, _, values in rows], np.float64).reshape(-1, 5)
        return NamedEvents(list(names), threads, items, values)

    @staticmethod
    def spelled(events: list[Event], rows: EventRows) -> "NamedEvents":
        items, firsts = numbered(rows.item, rows.peer)
        pairs = zip(rows.item[firsts].tolist(), rows.peer[firsts].tolist(), strict=True)
        names = [name_of(events[item], peer) for item, peer in pairs]
        return NamedEvents(names, rows.thread, items, rows.values())

    def typed(self) -> tuple[list[Event], EventRows]:
        events: Numbering[Event] = Numbering()
        parsed = [(events[event], peer) for event, peer in map(parse, self.names)]
        item, peer = np.array(parsed, np.int32).reshape(-1, 2)[self.item].T
        return list(events), EventRows.of(self.thread, item, peer, self.values)
