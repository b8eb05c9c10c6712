"""Bytes and bandwidth for each file."""

from dataclasses import dataclass

from taucmd.analysis import events
from taucmd.data.profile import Profile
from taucmd.event_kinds import EventKind

# For the bytes of each direction: its word, and the events of its time and of its rate.
_DIRECTIONS = {
    EventKind.BYTES_READ: ("read", EventKind.READ_TIME, EventKind.READ_RATE),
    EventKind.BYTES_WRITTEN: ("write", EventKind.WRITE_TIME, EventKind.WRITE_RATE),
}
_KINDS = {*_DIRECTIONS, *(kind for _, *kinds in _DIRECTIONS.values() for kind in kinds)}


@dataclass(frozen=True)
class Access:
    file: str
    kind: str  # read, write, MPI-IO read or MPI-IO write
    calls: int
    bytes: int
    seconds: float  # in those calls, over all threads

    @property
    def bandwidth(self) -> float:
        return self.bytes / self.seconds if self.seconds else 0


def summarize(profile: Profile) -> list[Access]:
    totals, found = events.totals(profile, _KINDS), []
    for event, moved in totals.items():
        if event.kind not in _DIRECTIONS or not event.file or event.path:
            continue
        verb, *others = _DIRECTIONS[event.kind]
        time, rate = (totals.get(event._replace(kind=kind)) for kind in others)
        spent = time.total if time else 0
        if not time and rate and rate.mean:  # TAU keeps only the rate.
            spent = moved.total / 1e6 / rate.mean
        kind = f"{event.name} {verb}".lstrip()
        found.append(Access(event.file, kind, moved.count, round(moved.total), spent))
    return sorted(found, key=lambda access: (-access.seconds, access.file))
