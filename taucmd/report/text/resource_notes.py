"""The overview's lines on crashes, memory, I/O and the like."""

from collections.abc import Iterator

from taucmd.analysis import crashes, files, memory, power
from taucmd.analysis.wording import counted, ranks, size
from taucmd.data.metadata import CALL_SITES
from taucmd.data.profile import Profile


def crash_stacks(profile: Profile) -> list[list[str]]:
    """For each crash, a title and then its frames."""
    return [
        [f"{crash.signal} on {ranks(crash.ranks)}:", *(f"  {frame}" for frame in crash.stack)]
        for crash in crashes.summarize(profile)[:3]
    ]


def sentences(profile: Profile) -> Iterator[str]:
    """A line for each of these views that has something."""
    held = memory.summarize(profile)
    peaks = {
        "heap": max((p.heap for p in held.ranks), default=0),
        "VmHWM": max((p.high_water for p in held.ranks), default=0),
    }
    parts = [f"peak {name} {size(value)}" for name, value in peaks.items() if value]
    if held.allocations:
        parts.append(counted(sum(site.count for site in held.allocations), "allocation"))
    if parts:
        yield f"Memory: {', '.join(parts)}. See --view memory."
    if moved := files.summarize(profile):
        read, written = (
            size(sum(a.bytes for a in moved if a.kind.endswith(k))) for k in ("read", "write")
        )
        yield f"I/O: {read} read, {written} written. See --view io."
    if packages := [zone for zone in power.summarize(profile) if zone.zone.startswith("package")]:
        yield (
            f"Energy: {sum(zone.joules for zone in packages):,.1f} J in the processors. See "
            "--view power."
        )
    if profile.metrics[1:]:
        yield f"Metrics: {', '.join(each.name for each in profile.metrics)}. See --view metrics."
    if CALL_SITES in profile.metadata.shared and not profile.lines.sampled.all():
        yield "Timers are split by the line that called them. See --view callsites."
