"""The heap, resident memory, allocations and leaks."""

import re
from collections import defaultdict
from dataclasses import dataclass

from taucmd.analysis import events
from taucmd.analysis.wording import short_name
from taucmd.data.profile import Profile
from taucmd.formats.timers import ARROW

_SIZES = (
    "Heap Memory Used (KB)",
    "Memory Footprint (VmRSS) (KB)",
    "Peak Memory Usage Resident Set Size (VmHWM) (KB)",
)
_SITE = re.compile(r"(MEMORY LEAK! )?Heap Allocate(?: <file=(.*), line=(\d{1,9})>)? : (.*)")


@dataclass(frozen=True)
class Site:
    path: str
    file: str
    line: int
    count: int
    bytes: int

    @property
    def place(self) -> str:
        function = short_name(self.path.rpartition(ARROW)[2], 40)
        return (
            f"{function} at {self.file.rpartition('/')[2]}:{self.line}" if self.line else function
        )


@dataclass(frozen=True)
class Peaks:
    """In bytes; 0 for what was not recorded. A host's are the sums of its ranks'."""

    host: str
    rank: int | None
    heap: int
    resident: int
    high_water: int


@dataclass(frozen=True)
class Memory:
    ranks: list[Peaks]
    hosts: list[Peaks]
    allocations: list[Site]
    leaks: list[Site]


def summarize(profile: Profile) -> Memory:
    sums: defaultdict[tuple[str, int | None], list[int]] = defaultdict(lambda: [0, 0, 0])
    for column, name in enumerate(_SIZES):
        for (host, rank, _), kilobytes in events.by_process(profile, name).items():
            sums[host, rank][column] += round(1024 * kilobytes)
            sums[host, None][column] += round(1024 * kilobytes)
    peaks = [Peaks(*key, *values) for key, values in sums.items()]
    sites: dict[bool, list[Site]] = {False: [], True: []}
    for event in sorted(events.summarize(profile), key=lambda event: -event.total):
        if match := _SITE.fullmatch(event.name):
            site = Site(
                match[4], match[2] or "", int(match[3] or 0), event.count, round(event.total)
            )
            sites[bool(match[1])].append(site)
    hosts = [each for each in peaks if each.rank is None]
    return Memory(
        [each for each in peaks if each.rank is not None], hosts, sites[False], sites[True]
    )
