"""Bytes and bandwidth for each file."""

import re
from dataclasses import dataclass

from taucmd.analysis import events
from taucmd.data.profile import Profile

_BYTES = re.compile(r"(MPI-IO |)Bytes (Read|Written) <file=(.*)>", re.DOTALL)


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
    named, found = {event.name: event for event in events.summarize(profile)}, []
    for name, event in named.items():
        if (match := _BYTES.fullmatch(name)) and "> : " not in name:
            layer, verb, file = match[1], "Read" if match[2] == "Read" else "Write", match[3]
            time = named.get(f"{layer}Seconds {verb.rstrip('e')}ing <file={file}>")
            rate = named.get(f"{layer}{verb} Bandwidth (MB/s) <file={file}>")  # all that TAU keeps
            spent = (
                time.total if time else event.total / 1e6 / rate.mean if rate and rate.mean else 0
            )
            found.append(Access(file, layer + verb.lower(), event.count, round(event.total), spent))
    return sorted(found, key=lambda access: -access.seconds)
