"""Energy by host. Each of a host's ranks reads the same counters, so the longest reading counts."""

from dataclasses import dataclass

from taucmd.analysis import events
from taucmd.data.profile import Profile
from taucmd.event_kinds import EventKind


@dataclass(frozen=True)
class Zone:
    host: str
    zone: str
    joules: float
    peak_watts: float


def summarize(profile: Profile) -> list[Zone]:
    found: dict[tuple[str, str], Zone] = {}
    for energy in (e for e in profile.events if e.kind == EventKind.ENERGY and not e.path):
        watts = events.by_process(profile, energy._replace(kind=EventKind.POWER))
        zone, joules = energy.name, events.by_process(profile, energy, total=True)
        for key in sorted(joules, key=joules.__getitem__):
            found[key[0], zone] = Zone(key[0], zone, joules[key], watts.get(key, 0))
    return [found[key] for key in sorted(found)]
