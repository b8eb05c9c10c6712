"""Where each node of the shared tree is in the named call tree."""

import os
from typing import NamedTuple

import numpy as np

from taucmd.data import libraries
from taucmd.data.columns import Flags
from taucmd.data.functions import (
    IN_OPENMP_RUNTIME,
    OPENMP_CONSTRUCTS,
    OUTER_FRAMES,
    ROOT,
    Function,
    Role,
)
from taucmd.data.lines import SharedWork, Site
from taucmd.finishing.device_calls import outside_runtime
from taucmd.finishing.naming import TEAM_GROUP, Names, bare_name
from taucmd.finishing.part import NO_NODE, Setup
from taucmd.finishing.raw import FRAMES, THROTTLED, TIMERS, Kind
from taucmd.finishing.shared_tree import Node
from taucmd.finishing.symbols import Frame, Stack, openmp_body
from taucmd.finishing.tables import Tables
from taucmd.formats.spelling.roles import TARGET_GROUP, TARGET_KERNEL_GROUP, routine_around
from taucmd.progress import tracked
from taucmd.select_file import host_of, split_name

MARKERS: dict[int, Function] = {Kind.FOLDED: Function("[deeper calls]"), Kind.CUT: OUTER_FRAMES}
_UNKNOWN = Function("[unknown code]", role=Role.UNNAMED)
_BEFORE_MAIN = {"_start", "__libc_start_call_main", "clone", "clone3", "__clone", "start_thread"}
_BEFORE_MAIN |= {"__clone3", "_dl_start_user", "[libc.so.6]"}
_WITH_A_BODY = (Role.OPENMP_PARALLEL, Role.OPENMP_TASK)
_OF_BODY = "of body"  # see runtime/teams/team.c


class _Construct(NamedTuple):
    """The innermost OpenMP construct. The runtime calls its body and its tasks, so the path goes
    back to it after the runtime's frames."""

    path: int
    function: int
    region: int  # the function of the outermost parallel region; -1 between regions
    # With --openmp, samples are unwound past a construct, through these functions around it.
    hosts: frozenset[int] = frozenset()


class Place(NamedTuple):
    path: int
    function: int
    timer: int  # the node of the innermost timer, which may be the node itself
    file: str = ""
    line: int = 0
    below: int = 0  # the kind of that timer, while its own frame can still follow
    dissolved: bool = False  # it is a timer that is left out: its time goes to its parent
    site: Site | None = None  # the innermost line of the program's own
    in_script: bool = False  # that line is an interpreter's, and so stands for all native code
    construct: _Construct | None = None
    work: SharedWork | None = None
    # If the last frames were the OpenMP runtime's, which are left out: what it was doing.
    in_runtime: Function | None = None


def _has_own_line(frame: Frame) -> bool:
    """Whether a frame is at a known line of the program's own source."""
    if not frame.line or libraries.is_system_library(frame.function.library):
        return False
    return not libraries.is_system_header(frame.file)


def _at_line_of(place: Place, construct: Function) -> Place:
    """A construct's own line, where it has one, is more exact than that of the call."""
    if not construct.line:
        return place
    file = place.file if place.file.endswith(construct.file) else construct.file
    site = place.site and place.site._replace(file=file, line=construct.line)
    return place._replace(file=file, line=construct.line, site=site)


class Places:
    def __init__(self, tables: Tables, names: Names, is_there: Flags) -> None:
        self.tables, self.names, self.nodes = tables, names, names.tree.nodes
        root = tables.functions.add(ROOT)
        self.root = Place(tables.paths[-1, root], root, NO_NODE)
        self.by_node: dict[int, Place] = {}
        self.ranges: dict[int, Function] = {}  # by node; ranges.py gives them their places
        numbers = np.flatnonzero(is_there).tolist()
        for number in tracked(numbers, len(numbers), "Naming call paths"):
            node = self.nodes[number]
            if node.parent != NO_NODE:
                is_leaf = node.kind in (Kind.EVENT, Kind.OFF_CPU)
                self.by_node[number] = (
                    self.of(node.parent) if is_leaf else self._place(number, node)
                )
            elif node.kind == Kind.ROOT:
                self.by_node[number] = self.root._replace(timer=number)
            elif node.flags & THROTTLED and (stack := names.stack(number)):
                tables.functions.add(stack[0].function._replace(throttled=True))

    def of(self, number: int) -> Place:
        """An event, or time off the CPU, has the place of its parent."""
        return self.by_node[number]

    def function_at(self, place: Place) -> Function:
        return self.tables.functions.functions[place.function]

    def _has(self, place: Place, setup: Setup) -> bool:
        return bool(self.nodes[place.timer].setup & setup.value)

    def times_constructs(self, place: Place) -> bool:
        """Whether its process ran with --openmp."""
        return self._has(place, Setup.OPENMP)

    def child(self, parent: Place, function: Function) -> Place:
        number = self.tables.functions.add(function)
        return Place(
            self.tables.paths[parent.path, number],
            number,
            parent.timer,
            site=parent.site,
            in_script=parent.in_script,
            construct=parent.construct,
            work=parent.work,
        )

    def _place(self, number: int, node: Node) -> Place:
        parent = self.of(node.parent)
        if node.kind in FRAMES:
            return self._place_frames(parent, self.names.stack(number), node.kind == Kind.SCRIPT)
        if node.kind == Kind.NAMED and node.label.group == TEAM_GROUP:
            return self._place_region(node)._replace(timer=number)
        if node.kind in TIMERS and (stack := self.names.stack(number)):
            if stack[0].function.role == Role.RANGE:
                self.ranges[number] = stack[0].function
                return self.of(parent.timer)  # The stacks inside it start from there again.
            function = stack[0].function
            if function.role == Role.DEVICE_CALL:
                above, frames = outside_runtime(self.names, node.parent)
                parent = self._place_frames(self.of(above), frames, is_script=False)
            if function.group in (TARGET_GROUP, TARGET_KERNEL_GROUP):
                parent = _at_line_of(parent, function)
                function = self._named_by_construct(parent, function)
            return self._place_timer(parent, node, function)._replace(timer=number)
        if node.kind == Kind.CUT and (
            parent.in_runtime or (parent.construct and self.times_constructs(parent))
        ):
            return parent
        return self.child(parent, MARKERS.get(node.kind, _UNKNOWN))

    def _named_by_construct(self, parent: Place, function: Function) -> Function:
        """A target construct has no name but its place, and its kernel has none but that."""
        host = self.function_at(parent)
        if host.group == TARGET_GROUP:
            where = host.name.removeprefix("OpenMP target")
        elif parent.line:
            where = f" {os.path.basename(parent.file)}:{parent.line}"
        else:
            where = f" in {split_name(host.name)[0]}"
        return function._replace(name=function.name + where, file=parent.file, line=parent.line)

    def _is_timed_already(self, place: Place, function: Function) -> bool:
        """Whether it is an instrumented body, inside the timer of its own construct."""
        if place.construct is None or function.role != Role.OPENMP_BODY:
            return False
        return self.times_constructs(place) or self.tables.functions.add(function) == place.function

    def _place_timer(self, parent: Place, node: Node, function: Function) -> Place:
        if not self.tables.keeps(function) or self._is_timed_already(parent, function):
            return parent._replace(dissolved=True, below=0, in_runtime=None)
        if function.role in OPENMP_CONSTRUCTS:
            return self._place_construct(parent, node, function)
        place = self.child(parent, function)
        if node.kind == Kind.LIBRARY:
            return place._replace(file=parent.file, line=parent.line)
        if function.role in IN_OPENMP_RUNTIME:
            outside = parent.construct or _Construct(parent.path, parent.function, -1)
            return place._replace(
                file=parent.file, line=parent.line, construct=outside, in_runtime=function
            )
        construct = None if self.times_constructs(parent) else place.construct
        return place._replace(below=node.kind, construct=construct)

    def _inside(self, parent: Place, place: Place, hosts: frozenset[int]) -> Place:
        """Makes `place` the innermost construct."""
        outer = parent.construct.region if parent.construct else -1
        region = outer if outer >= 0 else place.function
        return place._replace(construct=_Construct(place.path, place.function, region, hosts))

    def _place_construct(self, parent: Place, node: Node, function: Function) -> Place:
        site = self.nodes[node.parent]
        if self._has(parent, Setup.LIBGOMP) and function.role in _WITH_A_BODY:
            body = next((frame.function for frame in self.names.stack(node.parent)), function)
            if body.role == Role.OPENMP_BODY and body.line:
                parent = parent._replace(file=body.file, line=body.line)
        where = f" {os.path.basename(parent.file)}:{parent.line}" if parent.line else ""
        named = function._replace(name=function.name + where, file=parent.file, line=parent.line)
        if function.role == Role.OPENMP_TASK and site.kind == Kind.FRAME:
            parent = self.of(site.parent)  # That frame made the task; it need not be running.
        hosts = parent.construct.hosts if parent.construct else frozenset()
        place = self.child(parent, named)._replace(file=parent.file, line=parent.line)
        return self._inside(parent, place, hosts | {parent.function})

    def _body_opened_at(self, call: Place) -> Function:
        host = self.function_at(call)
        where = f"line {call.line}" if call.line else "region"
        name = f"{host_of(host.name) or host.name} [OpenMP {where}]"
        return openmp_body(name, call.file, call.line, host.library)

    def _place_region(self, node: Node) -> Place:
        """A region of a sampled run is known by its body, or else by the line that opened it."""
        parent, body = self.of(node.parent), None
        if node.label.name == _OF_BODY and (above := self.nodes[node.parent].parent) != NO_NODE:
            parent = self.of(above)
            body = next((each.function for each in self.names.stack(node.parent)), None)
        if not body or body.role != Role.OPENMP_BODY:
            body = self._body_opened_at(parent)
        if self.tables.keeps(body):
            place = self.child(parent, body)._replace(file=body.file, line=body.line)
        else:
            place = parent._replace(dissolved=True)
        if body.line and not place.in_script:
            place = place._replace(site=Site(place.function, body.file, body.line))
        return self._inside(
            parent, place._replace(below=Kind.FUNCTION, in_runtime=None), frozenset()
        )

    def _own_frames(self, place: Place, stack: Stack, numbers: list[int]) -> int:
        """How many of the outer frames at an address are the timer's function and its callers."""
        if place.below == Kind.FUNCTION and place.function in numbers:
            return numbers.index(place.function) + 1
        if place.below != Kind.NAMED:
            return 0
        name = bare_name(routine_around(self.function_at(place)))
        names = [bare_name(frame.function.name) for frame in stack]
        return names.index(name) + 1 if name in names else 1

    def _is_start_up(self, place: Place, name: str) -> bool:
        if name.startswith("__libc_start_main"):
            return self.nodes[place.timer].parent == NO_NODE
        return place.path == self.root.path and name in _BEFORE_MAIN

    def _is_constructs_own(self, place: Place, number: int, function: Function) -> bool:
        """Whether a frame is the body of the construct that `place` is in, or around it."""
        construct = place.construct
        if self.times_constructs(place):
            return function.role == Role.OPENMP_BODY or bool(
                construct and number in construct.hosts
            )
        if not construct or construct.region < 0:
            return False
        is_first = bool(place.in_runtime) or place.path == construct.path
        may_be_it = function.role == Role.UNNAMED or (
            function.role == Role.OPENMP_BODY and not function.line
        )
        return is_first and (number == construct.function or may_be_it)

    def _work_at(self, place: Place, frame: Frame, is_body: bool) -> SharedWork | None:
        if not place.construct or place.construct.region < 0:
            return place.work
        region, library = place.construct.region, frame.function.library
        if loop := self.tables.loop_at(library, frame.file, frame.line):
            return SharedWork(region, frame.file, loop.line, loop.directive)
        return SharedWork(region, frame.file, frame.line, "") if is_body else place.work

    def _place_frame(self, place: Place, frame: Frame, number: int, is_timers: bool) -> Place:
        function, construct = frame.function, place.construct
        if self._is_start_up(place, function.name):
            return self.root._replace(timer=place.timer)
        path, owner = place.path, place.function
        is_body = self._is_constructs_own(place, number, function)
        if construct and (is_body or place.in_runtime):
            path, owner = construct.path, construct.function
        repeats = number == owner and function.role == Role.UNNAMED
        if not (is_timers or is_body or repeats) and self.tables.keeps(function):
            path, owner = self.tables.paths[path, number], number
        site = place.site
        is_own_line = _has_own_line(frame)
        if is_own_line and not place.in_script:
            site = Site(owner, frame.file, frame.line)
        return Place(
            path,
            owner,
            place.timer,
            frame.file,
            frame.line,
            site=site,
            in_script=place.in_script,
            construct=construct,
            work=self._work_at(place, frame, is_body) if is_own_line else place.work,
        )

    def _place_frames(self, place: Place, stack: Stack, is_script: bool) -> Place:
        if not stack:
            return place
        outermost = stack[0].function
        if self.function_at(place).group == TARGET_GROUP and libraries.is_device_runtime(outermost):
            return place
        if libraries.is_openmp_runtime(outermost):
            return place._replace(
                in_runtime=place.in_runtime or libraries.openmp_activity(outermost)
            )
        if place.in_runtime and libraries.is_system_library(outermost.library):
            return place
        if (
            place.in_runtime
            and not place.construct
            and outermost.role == Role.UNNAMED
            and place.path != self.root.path
        ):
            stack = (Frame(self._body_opened_at(place), "", 0),)  # of a team of one
        numbers = [self.tables.functions.add(frame.function) for frame in stack]
        own = self._own_frames(place, stack, numbers)
        if is_script:
            place = place._replace(in_script=False)
        for index, (number, frame) in enumerate(zip(numbers, stack, strict=True)):
            place = self._place_frame(place, frame, number, index < own)
        return place._replace(in_script=True) if is_script else place
