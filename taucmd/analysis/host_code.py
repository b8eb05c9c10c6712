"""Where the host was while a device idled."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from taucmd.analysis import events
from taucmd.data import intervals, libraries
from taucmd.data.columns import sum_by
from taucmd.data.functions import DEVICE_WORK, Function, Role
from taucmd.data.profile import Profile
from taucmd.event_kinds import EventKind


class HostCode(NamedTuple):
    function: int
    caller: int | None  # the program's own, if the function is a library's
    seconds: float
    file: str  # and its line with the most of them
    line: int


class _Stay(NamedTuple):
    path: list[int]  # functions, from the outermost
    seconds: float
    file: str = ""
    line: int = 0


def _is_own(function: Function) -> bool:
    return libraries.is_programs_own(function) and not libraries.is_device_runtime(function)


def _starters(profile: Profile) -> set[int]:
    """The functions that start work on a device, themselves or through others."""
    paths = profile.paths
    below = paths.forest.summed_up(profile.has_role(DEVICE_WORK)[paths.function].astype(float))
    return set(paths.function[below > 0].tolist())


def _grouped(profile: Profile, stays: Iterable[_Stay]) -> list[HostCode]:
    """The program's code goes by its outermost function that starts no work, as that is what could
    be moved, and not by the helpers that it calls."""
    starters = _starters(profile)
    by_line: defaultdict[tuple[int, int | None], defaultdict[tuple[str, int], float]]
    by_line = defaultdict(lambda: defaultdict(float))
    for path, seconds, file, line in stays:
        own = [each for each in path if _is_own(profile.functions[each])]
        if not own or own[-1] != path[-1]:
            key = path[-1], own[-1] if own else None
        else:
            last = max((at for at, each in enumerate(own) if each in starters), default=len(own))
            key = own[min(last + 1, len(own) - 1)], None
        by_line[key][file, line] += seconds
    found = (
        HostCode(*key, sum(lines.values()), *max(lines, key=lines.__getitem__))
        for key, lines in by_line.items()
    )
    return sorted(found, key=lambda each: -each.seconds)


def in_pauses(profile: Profile, devices: int) -> list[HostCode]:
    """Between a device's first work and its last, as the mean over all. The most comes first."""
    numbers = {
        each.name: number for number, each in enumerate(profile.functions) if each.role != Role.ROOT
    }
    stays = (
        _Stay(path, figures.total / devices, event.file, event.line)
        for event, figures in events.totals(profile, [EventKind.DEVICE_KEPT_WAITING]).items()
        if (path := [numbers[name] for name in event.path if name in numbers])
    )
    return _grouped(profile, stays)


def _up_to_call(profile: Profile, path: int) -> list[int]:
    """Its functions, without the root. What the system's libraries do is their caller's work, and
    any other library is known by the function that the program called."""
    functions: list[int] = []
    while profile.paths.parent[path] >= 0:
        functions.insert(0, int(profile.paths.function[path]))
        path = int(profile.paths.parent[path])
    own = (at for at, each in enumerate(functions) if _is_own(profile.functions[each]))
    end = max(own, default=-1) + 1
    for each in functions[end:]:
        called = profile.functions[each]
        if not called.is_code or libraries.is_device_runtime(called):
            return [*functions[:end], each]
    return functions[:end]


def before_and_after(profile: Profile) -> list[HostCode]:
    """Outside all work of the first rank that has any, in its first thread."""
    rows = profile.summaries.by_role
    lanes = np.unique(rows.thread[np.isin(rows.item, list(DEVICE_WORK))])
    if not (axis := profile.axis) or not len(lanes):
        return []
    in_rank = np.flatnonzero(profile.rank_of == profile.rank_of[lanes[0]])
    extents = axis.extents.where(axis.threads[np.intersect1d(lanes, in_rank)])
    working = intervals.between(extents.start.min(), extents.end.max())
    [(_, course)] = axis.courses(axis.threads[in_rank[:1]])
    stays = course.stays
    paths = axis.plan.targets.nearest_path()[stays.node]
    outside = stays.end - stays.start - intervals.overlaps(stays.start, stays.end, working)
    by_path = sum_by(paths[paths >= 0], outside[paths >= 0] / 1e9, 0)
    found = (
        _Stay(functions, float(by_path[path]))
        for path in np.flatnonzero(by_path).tolist()
        if (functions := _up_to_call(profile, path))
    )
    return _grouped(profile, found)
