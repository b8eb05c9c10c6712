"""The heap, resident memory, allocations and leaks."""

from collections import defaultdict
from dataclasses import dataclass, replace

from taucmd.analysis import events
from taucmd.analysis.wording import short_name
from taucmd.data.events import Event
from taucmd.data.profile import Profile
from taucmd.event_kinds import EventKind

_SIZES = (EventKind.HEAP_SIZE, EventKind.RESIDENT, EventKind.PEAK_RESIDENT)


@dataclass(frozen=True)
class Site:
    path: tuple[str, ...]
    file: str
    line: int
    count: int
    bytes: int

    @property
    def place(self) -> str:
        function = short_name(self.path[-1], 40)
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


def by_line(sites: list[Site]) -> list[Site]:
    """Each line once, with the totals of all the call paths that lead to it."""
    totals: dict[tuple[str, str, int], Site] = {}
    for site in sites:
        key = (site.path[-1] if not site.line else "", site.file, site.line)
        known = totals.get(key, replace(site, count=0, bytes=0))
        totals[key] = replace(known, count=known.count + site.count, bytes=known.bytes + site.bytes)
    return sorted(totals.values(), key=lambda site: -site.bytes)


def summarize(profile: Profile) -> Memory:
    sums: defaultdict[tuple[str, int | None], list[int]] = defaultdict(lambda: [0, 0, 0])
    for column, kind in enumerate(_SIZES):
        for (host, rank, _), kilobytes in events.by_process(profile, Event(kind)).items():
            sums[host, rank][column] += round(1024 * kilobytes)
            sums[host, None][column] += round(1024 * kilobytes)
    peaks = [Peaks(*key, *values) for key, values in sums.items()]
    sites: dict[EventKind, list[Site]] = {EventKind.ALLOCATED: [], EventKind.LEAKED: []}
    for event, blocks in events.totals(profile, sites).items():
        if event.path:
            site = Site(event.path, event.file, event.line, blocks.count, round(blocks.total))
            sites[event.kind].append(site)
    allocations, leaks = (
        sorted(each, key=lambda site: (-site.bytes, site.file, site.line, site.path))
        for each in sites.values()
    )
    of_ranks = [each for each in peaks if each.rank is not None]
    return Memory(of_ranks, [each for each in peaks if each.rank is None], allocations, leaks)
