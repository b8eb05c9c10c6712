"""What each node of the shared tree is to the profile, and which of its rows get the node's values.

All that depends on names is decided here, once for all threads. What is left is arithmetic.
"""

from typing import NamedTuple

import numpy as np

from taucmd.data import libraries
from taucmd.data.forest import Forest
from taucmd.data.functions import CORE_WAIT, OFF_CPU, OPENMP_IDLE, Role
from taucmd.data.lines import Line, Site
from taucmd.data.numbering import Numbering
from taucmd.data.targets import Extras, Targets, Use
from taucmd.finishing.part import NO_NODE
from taucmd.finishing.places import Place, Places
from taucmd.finishing.raw import ESTIMATED, FOR_CORE, FRAMES, Kind
from taucmd.finishing.reduced_run import Usage
from taucmd.finishing.roster import Roster
from taucmd.finishing.shared_tree import Node
from taucmd.progress import tracked

NOWHERE = -1


class _Target(NamedTuple):
    """A row of `Targets`."""

    use: int = Use.NONE
    timer: int = NO_NODE
    path: int = NOWHERE
    line: int = NOWHERE
    work: int = NOWHERE
    is_unseen: bool = False
    caller: int = NO_NODE
    is_dissolved: bool = False
    is_wait: bool = False
    is_between_mpi: bool = False
    rest_path: int = NOWHERE
    estimated_line: int = NOWHERE
    site_line: int = NOWHERE
    repeats_site: bool = False


class _Finder:
    def __init__(self, places: Places, call_sites: bool) -> None:
        self._places, self._tables, self._call_sites = places, places.tables, call_sites

    def line(self, place: Place, sampled: bool, loop: int = NOWHERE) -> int:
        resolution = self._tables.resolution if sampled else "line"
        file = place.file if resolution != "function" else ""
        number = place.line if resolution == "line" else 0
        is_elsewhere = place.site != Site(place.function, place.file, place.line)
        site = place.site if is_elsewhere and resolution == "line" else None
        if site and not sampled:  # a timed call is known by the line that made it
            file, number, site = site.file, site.line, None
        line = Line(place.path, place.function, file, number, sampled, site, loop)
        return self._tables.lines[line]

    def _is_wait(self, timer: int) -> bool:
        places = self._places
        return places.nodes[timer].kind == Kind.LIBRARY or bool(places.of(timer).in_runtime)

    def _is_the_wait_itself(self, place: Place) -> bool:
        """And not a task that ran inside it."""
        is_in_task = not place.in_runtime and place.path != self._places.of(place.timer).path
        return self._is_wait(place.timer) and not is_in_task

    def _sampled(
        self, use: Use, place: Place, is_unseen: bool = False, loop: int = NOWHERE
    ) -> _Target:
        work = NOWHERE
        if place.work and self._places.function_at(place).is_code:
            work = self._tables.shared_work[place.work]
        return _Target(use, place.timer, place.path, self.line(place, True, loop), work, is_unseen)

    def _sample(self, place: Place, loop: int) -> _Target:
        # With --openmp, the runtime's samples are mostly waits for locks, which have their timers.
        is_timed = place.in_runtime and self._places.times_constructs(place)
        if is_timed or self._is_the_wait_itself(place):
            return _Target(timer=place.timer)
        if place.in_runtime:
            return self._sampled(Use.SAMPLE, self._places.child(place, place.in_runtime))
        return self._sampled(Use.SAMPLE, place, loop=loop)

    def _blocked(self, place: Place) -> _Target:
        if self._is_the_wait_itself(place) and not place.dissolved:
            return _Target(Use.BLOCKED_IN_WAIT, place.timer)
        row = self._places.child(place, place.in_runtime or OFF_CPU)
        if place is self._places.of(place.timer):
            return self._sampled(Use.BLOCKED, row._replace(site=None), is_unseen=True)
        return self._sampled(Use.BLOCKED, row)

    def _root(self, number: int, node: Node, place: Place) -> _Target:
        """A thread that had no sample is at least known by the routine that it started in."""
        rest = place
        if node.module and (stack := self._places.names.stack(number)):
            routine = stack[0].function
            if libraries.is_openmp_runtime(routine):
                routine = libraries.openmp_activity(routine)
            if self._tables.keeps(routine):
                rest = self._places.child(place, routine)
        return _Target(Use.TIMER, number, place.path, is_between_mpi=True, rest_path=rest.path)

    def _timer(self, number: int, node: Node, place: Place) -> _Target:
        site, is_wait = self._places.of(node.parent), self._is_wait(number)
        line = estimated_line = site_line = NOWHERE
        if is_wait and not place.dissolved:
            line = self.line(place, False)
            if node.flags & ESTIMATED:
                estimated_line = self.line(place._replace(file="", line=0, site=None), True)
        elif self._call_sites and site.line and not place.dissolved:
            site_line = self.line(place._replace(file=site.file, line=site.line, site=None), False)
        return _Target(
            Use.TIMER,
            number,
            place.path,
            line,
            caller=site.timer,
            is_dissolved=place.dissolved,
            is_wait=is_wait,
            is_between_mpi=self._places.function_at(place).role != Role.MPI_START_OR_END,
            rest_path=place.path,
            estimated_line=estimated_line,
            site_line=site_line,
        )

    def target(self, number: int, place: Place, has_ticks: bool, loop: int) -> _Target:
        node = self._places.nodes[number]
        if place.timer == number:
            return (self._root if node.parent == NO_NODE else self._timer)(number, node, place)
        if has_ticks and node.kind in FRAMES:
            return self._sample(place, loop)
        if has_ticks and node.kind == Kind.OFF_CPU:
            is_for_core = node.flags & FOR_CORE
            return _Target(Use.CORE_WAIT, place.timer) if is_for_core else self._blocked(place)
        return _Target(timer=place.timer)


def _mark_repeated_sites(targets: Targets, lines: list[Line]) -> None:
    sites = Numbering[tuple[int, str, int]]()
    site_of = np.array([sites[line.function, line.file, line.line] for line in lines] + [NOWHERE])
    is_first = Forest(targets.caller).is_first_with(site_of[targets.site_line])
    targets.repeats_site[(targets.site_line != NOWHERE) & ~is_first] = 1


def targets_of(
    places: Places, usage: Usage, roster: Roster, call_sites: bool, loops: dict[int, int]
) -> tuple[Targets, Extras]:
    """`loops` has those of the nodes with samples."""
    finder, has_ticks = _Finder(places, call_sites), usage.has_ticks.tolist()
    table = np.tile(np.array(_Target(), np.int32), (len(places.nodes), 1))
    for number, place in tracked(places.by_node.items(), len(places.by_node), "Placing samples"):
        table[number] = finder.target(number, place, has_ticks[number], loops.get(number, NOWHERE))
    targets = Targets(*table.T.copy())
    if call_sites:
        _mark_repeated_sites(targets, list(places.tables.lines))
    extras = Extras(NOWHERE, NOWHERE, NOWHERE)
    if roster.is_released.any():
        extras = extras._replace(idle_path=places.child(places.root, OPENMP_IDLE).path)
    if roster.stray_wait_ticks.any() or (targets.use == Use.CORE_WAIT).any():
        place = places.child(places.root, CORE_WAIT)
        extras = extras._replace(core_wait_path=place.path, core_wait_line=finder.line(place, True))
    return targets, extras
