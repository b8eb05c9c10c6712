"""How a run used its devices. Seconds are those of one device, as the mean over all."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from taucmd.analysis import events, host_code
from taucmd.analysis.callers import call_and_caller
from taucmd.analysis.host_code import HostCode
from taucmd.data import libraries
from taucmd.data.columns import sum_by
from taucmd.data.events import Event
from taucmd.data.functions import DEVICE_WORK, Function, Role
from taucmd.data.profile import Profile
from taucmd.event_kinds import EventKind

MANY_LAUNCHES = 1000


@dataclass(frozen=True)
class Use:
    """From a device's first work to its last."""

    devices: int
    busy: float
    idle: float
    host_code: list[HostCode]  # with the most first


class Launched(NamedTuple):
    """A kernel or a copy below one call path. These seconds are totals over all devices."""

    function: int
    call: int | None  # that started it
    caller: int | None  # of that call: the program's own
    times: float
    seconds: float
    launch_seconds: float  # what the host took to start it and to learn of its end


def is_interface(function: Function) -> bool:
    return function.role == Role.DEVICE_CALL or libraries.is_device_runtime(function)


def lacks_times(profile: Profile) -> bool:
    return bool(events.totals(profile, [EventKind.DEVICE_UNTIMED]))


def use_of(profile: Profile) -> Use | None:
    """None where that was not recorded, as in a window."""
    busy, idle = Event(EventKind.DEVICE_BUSY), Event(EventKind.DEVICE_IDLE)
    totals = events.totals(profile, [busy.kind, idle.kind])
    if busy not in totals or profile.is_partial:
        return None
    devices = len(profile.event_rows.of_items(np.array([each == busy for each in profile.events])))
    idle_seconds = totals[idle].total if idle in totals else 0
    in_pauses = host_code.in_pauses(profile, devices)
    return Use(devices, totals[busy].total / devices, idle_seconds / devices, in_pauses)


def _idle_in_interface(profile: Profile, use: Use | None) -> float:
    """Over all devices. A call that is made once, as to compile, is no part of any launch."""
    if not use:
        return 0
    calls = np.zeros(len(profile.functions))
    calls[profile.summaries.flat.item] = profile.summaries.flat.calls
    return use.devices * sum(
        each.seconds
        for each in use.host_code
        if is_interface(profile.functions[each.function])
        and not 0 < calls[each.function] < MANY_LAUNCHES * use.devices
    )


def launched(profile: Profile, metric: int, use: Use | None) -> list[Launched]:
    paths, rows = profile.paths, profile.summaries.tree
    roles = profile.roles[paths.function]
    calls, exclusive, inclusive = np.zeros((3, len(paths)))
    calls[rows.item], exclusive[rows.item] = rows.calls, rows.exclusive[:, metric]
    inclusive[rows.item] = rows.inclusive[:, metric]
    work = np.flatnonzero(np.isin(roles, list(DEVICE_WORK)) & (calls > 0) & (paths.parent >= 0))
    parents = paths.parent[work]
    started, started_seconds = (
        sum_by(parents, values[work], len(paths)) for values in (calls, inclusive)
    )
    idle_for_each = _idle_in_interface(profile, use) / max(calls[work].sum(), 1)
    found = []
    for path, parent in zip(work.tolist(), parents.tolist(), strict=True):
        is_call = roles[parent] == Role.DEVICE_CALL
        # A call may wait for its work, so only the rest of its time is surely the launch's.
        beyond = max(exclusive[parent] - started_seconds[parent], 0) if is_call else 0
        found.append(
            Launched(
                int(paths.function[path]),
                int(paths.function[parent]) if is_call else None,
                call_and_caller(profile, path)[1],
                float(calls[path]),
                float(inclusive[path]),
                float(max(beyond / started[parent], idle_for_each) * calls[path]),
            )
        )
    return found
