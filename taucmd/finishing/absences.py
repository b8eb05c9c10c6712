"""A thread's time off the CPU, by the timer that it is to be taken from."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from taucmd.finishing.places import Place, Places
from taucmd.finishing.raw import FOR_CORE, Kind

# A thread that was alive at the end has had no check since its last sample. A longer gap than
# this many periods and a kernel tick means that it was not running.
_IDLE_PERIODS, _TICK_SECONDS = 2, 0.01


class Block(NamedTuple):
    place: Place  # the call that blocked; or the timer itself, if that is not known
    ticks: float


def blocks(places: Places, end_ticks: int) -> defaultdict[int, list[Block]]:
    thread, process = places.thread, places.process
    found: defaultdict[int, list[Block]] = defaultdict(list)
    for node in thread.nodes.values():
        if node.kind == Kind.OFF_CPU and not node.flags & FOR_CORE:
            place = places.of(node.parent)
            found[place.timer].append(Block(place, node.ticks))
    period = process.sampling_period
    unchecked = end_ticks - max(thread.checked_ticks, thread.last_ticks)
    is_idle = unchecked * process.seconds_per_tick > _IDLE_PERIODS * period + _TICK_SECONDS
    if thread.checked_ticks and is_idle:
        place = places.by_node.get(thread.blocked_in) or places.of(thread.current)
        found[place.timer].append(Block(place, unchecked))
    return found


def core_waits(places: Places, ticks: Mapping[int, float], waits: set[int]) -> dict[int, float]:
    """Of each timer's `ticks`, those spent waiting for a core. Waits that were too short to tell
    their timer come from yielding, so they are taken from the timers of `waits` first."""
    found = dict.fromkeys(ticks, 0.0)
    stray = float(places.thread.stray_wait_ticks)
    for node in places.thread.nodes.values():
        if node.kind == Kind.OFF_CPU and node.flags & FOR_CORE:
            timer = places.of(node.parent).timer
            taken = min(node.ticks, ticks[timer] - found[timer])
            found[timer] += taken
            stray += node.ticks - taken
    for timers in (waits, ticks.keys() - waits):
        room = {timer: ticks[timer] - found[timer] for timer in timers}
        whole = sum(room.values())
        taken = min(stray, whole)
        for timer in timers if taken > 0 else ():
            found[timer] += taken * room[timer] / whole
        stray -= taken
    return found
