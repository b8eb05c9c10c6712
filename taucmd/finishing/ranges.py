"""Puts the program's ranges into the call tree.

A range can outlive the function that opened it, so the runtime unwinds the stacks inside it as if
it were not there. Each node therefore first gets a plain call path, which has no ranges. A range's
host is the innermost function that is on the stack both when it opens and all the while that it is
open. The range goes below its host, and above all else that happened inside it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

import numpy as np

from taucmd.data.columns import Flags
from taucmd.data.functions import Function, Role
from taucmd.finishing.part import NO_NODE
from taucmd.finishing.places import MARKERS, Place, Places
from taucmd.finishing.raw import FRAMES, Kind
from taucmd.finishing.reduced_run import Usage
from taucmd.formats.spelling.roles import KOKKOS_KERNEL_GROUP
from taucmd.select_file import split_name

_NO_PATH = -1
_MOST_OUTSIDE = 0.05
_OPENS_RANGES = re.compile(
    r"nvtx[A-Z3]|roctx[A-Z]|_*itt_|ps_\w+_$|external::profiling::|[Pp]etsc[Ll]og"
)
_KOKKOS_SOURCE = re.compile(r".*/Kokkos_\w+\.[ch]pp$")
_PYTHON_BINDINGS = re.compile(r".*/(nvtx|ittapi)/[\w/.-]*\.(pyx?|so)$")


@cache
def _bare(function: Function) -> str:
    return split_name(function.name)[0]


@cache
def _is_kokkos(function: Function) -> bool:
    return _bare(function).startswith("Kokkos::") or bool(_KOKKOS_SOURCE.match(function.file))


@cache
def _is_binding(function: Function) -> bool:
    return any(map(_PYTHON_BINDINGS.match, (function.file, function.library)))


@cache
def _is_hook(function: Function) -> bool:
    """Whether it is one of the functions through which a library begins and ends ranges."""
    return (
        _is_binding(function) or _is_kokkos(function) or bool(_OPENS_RANGES.match(_bare(function)))
    )


class _Ranges:
    def __init__(self, places: Places, usage: Usage) -> None:
        self._places, self._nodes, self._plain = places, places.nodes, dict(places.by_node)
        self._table, self._functions = places.tables.paths, places.tables.functions
        self._steps = list(self._table)  # of each path: its parent and its function
        self._on_the_way = cache(self._paths_down_to)
        # For each node, the innermost timer and the innermost range that are above it.
        self._timer: dict[int, int] = {}
        self._range: dict[int, int] = {}
        for number in self._plain:
            self._note_what_is_above(number)
        timers = [place for number, place in self._plain.items() if place.timer == number]
        self._timed_paths = {place.path for place in timers if not place.dissolved}
        self._timed_functions = {place.function for place in timers if not place.dissolved}
        self._hosts = self._found_hosts(usage.has_ticks)
        self._merged = self._merged_hosts(usage)
        self._own: dict[int, int] = {}  # the path of each range
        self._inside: dict[tuple[int, int], int] = {}  # by a range and a plain path

    def _is_timer(self, number: int) -> bool:
        return number in self._places.ranges or self._plain[number].timer == number

    def _note_what_is_above(self, number: int) -> None:
        parent = self._nodes[number].parent
        if parent == NO_NODE:
            self._timer[number] = self._range[number] = NO_NODE
        else:
            self._timer[number] = parent if self._is_timer(parent) else self._timer[parent]
            self._range[number] = parent if parent in self._places.ranges else self._range[parent]

    def _function_of(self, path: int) -> Function:
        return self._functions.functions[self._steps[path][1]]

    def _child(self, parent: int, function: int) -> int:
        if (path := self._table[parent, function]) == len(self._steps):
            self._steps.append((parent, function))
        return path

    def _upwards(self, path: int) -> Iterator[int]:
        while path != _NO_PATH:
            yield path
            path = self._steps[path][0]

    def _paths_down_to(self, path: int) -> frozenset[int]:
        return frozenset(self._upwards(path))

    def _opener(self, number: int) -> int:
        path = self._plain[self._nodes[number].parent].path
        while path not in self._timed_paths and _is_hook(self._function_of(path)):
            path = self._steps[path][0]
        return path

    def _openers(self) -> dict[int, int]:
        """A range that goes on after one around it has ended has no callers of its own. It gets
        those that all ranges of its name have."""
        ranges, by_name = self._places.ranges, dict[Function, int]()
        known = {n: self._opener(n) for n in ranges if not self._is_timer(self._nodes[n].parent)}
        for number, path in known.items():
            by_name[ranges[number]] = self._host_with(by_name.get(ranges[number], path), path)
        return {n: known.get(n, by_name.get(ranges[n], self._plain[n].path)) for n in ranges}

    def _host_with(self, host: int, seen: int) -> int:
        """The host, once a stack has been seen inside the range. One that was cut says nothing.
        Nor does one in a hook, as a function that ends with that call may have jumped there."""
        below = None
        for path in self._upwards(seen):
            if path in self._on_the_way(host):
                says_nothing = below and (below in MARKERS.values() or _is_hook(below))
                return host if says_nothing else path
            below = self._function_of(path)
        return host

    def _found_hosts(self, has_ticks: Flags) -> dict[int, int]:
        hosts = self._openers()
        for number in reversed(self._plain):  # so a range comes after all that is inside it
            timer, node = self._timer[number], self._nodes[number]
            if timer not in hosts:
                continue
            if number in hosts:
                seen = hosts[number]
            elif node.kind in FRAMES:
                is_sample = has_ticks[number] and self._places.names.stack(number)
                seen = self._plain[number].path if is_sample else _NO_PATH
            else:
                has_callers = node.kind != Kind.CUT and self._nodes[node.parent].kind in FRAMES
                seen = self._plain[node.parent].path if has_callers else _NO_PATH
            if seen != _NO_PATH:
                hosts[timer] = self._host_with(hosts[timer], seen)
        return hosts

    def _namesakes(self) -> dict[int, Function]:
        """The sampled functions that open a range of their own name, each with that range."""
        found: dict[Function, int] = {}
        for number, named in self._places.ranges.items():
            host, function = (
                self._function_of(self._hosts[number]),
                self._steps[self._hosts[number]][1],
            )
            is_alike = named.name in (_bare(host), _bare(host).rpartition("::")[2])
            if is_alike and host.role == Role.CODE and function not in self._timed_functions:
                found.setdefault(named, function)
        return {function: named for named, function in found.items()}

    def _ranges_around(self, number: int) -> Iterator[Function]:
        while (number := self._range[number]) != NO_NODE:
            yield self._places.ranges[number]

    def _merged_hosts(self, usage: Usage) -> dict[Function, int]:
        """A namesake becomes its range, unless it has much time outside that."""
        namesakes, ticks = self._namesakes(), Counter[tuple[int, bool]]()
        for number in np.flatnonzero(usage.ticks).tolist() if namesakes else ():
            if number in self._plain and self._nodes[number].kind in (*FRAMES, Kind.LIBRARY):
                functions = {self._steps[p][1] for p in self._upwards(self._plain[number].path)}
                around = set(self._ranges_around(number))
                for function in functions & namesakes.keys():
                    ticks[function, namesakes[function] in around] += int(usage.ticks[number])
        merged = {}
        for function, named in namesakes.items():
            if ticks[function, False] <= _MOST_OUTSIDE * ticks[function, True]:
                merged[named] = function
                self._functions.functions[function] = self._functions.functions[function]._replace(
                    name=named.name, group=named.group, role=Role.RANGE
                )
        return merged

    def _step_in_kernel(self, kernel: int, above: int, plain: int) -> int:
        """Kokkos's templates and the functor are the kernel. A team's region takes its name."""
        function, number = self._function_of(plain), self._steps[plain][1]
        if plain in self._timed_paths:
            if function.role == Role.OPENMP_BODY and _is_kokkos(function):
                name = f"{self._places.ranges[kernel].name} [OpenMP region]"
                number = self._functions.add(
                    Function(name, group=function.group, role=function.role)
                )
            return self._child(above, number)
        is_first = above == self._own[kernel] or self._function_of(above).role == Role.OPENMP_BODY
        is_functor = is_first and "::operator()" in _bare(function)
        return above if is_functor or _is_kokkos(function) else self._child(above, number)

    def _is_named_by(self, within: int, plain: int) -> bool:
        """Whether a range stands for a frame just inside it: the wrapper of its decorator, or code
        without a name in its host's library."""
        function, host = self._function_of(plain), self._function_of(self._hosts[within])
        is_unnamed = function.role == Role.UNNAMED and function.library == host.library
        return (is_unnamed or _is_binding(function)) and plain not in self._timed_paths

    def _path_in(self, within: int, plain: int) -> int:
        """What a plain path becomes inside a range."""
        if within == NO_NODE:
            return plain
        path, pending = self._own[within], []
        for each in self._upwards(plain):
            if each in self._on_the_way(self._hosts[within]):
                break
            if (within, each) in self._inside:
                path = self._inside[within, each]
                break
            pending.append(each)
        is_kernel = self._places.ranges[within].group == KOKKOS_KERNEL_GROUP
        for each in reversed(pending):
            if is_kernel:
                path = self._step_in_kernel(within, path, each)
            elif path != self._own[within] or not self._is_named_by(within, each):
                path = self._child(path, self._steps[each][1])
            self._inside[within, each] = path
        return path

    def _place_range(self, number: int) -> Place:
        named, outer = self._places.ranges[number], self._range[number]
        path = self._path_in(outer, self._hosts[number])
        is_kept = self._places.tables.keeps(named)
        if is_kept:
            function = self._merged[named] if named in self._merged else self._functions.add(named)
            if self._steps[path][1] != function or path == self._own.get(outer):
                path = self._child(path, function)
        self._own[number] = path
        site = self._plain[self._nodes[number].parent].site
        return Place(path, self._steps[path][1], number, dissolved=not is_kept, site=site)

    def _moved(self, number: int) -> Place:
        place, within = self._plain[number], self._range[number]
        path = self._path_in(within, place.path)
        timer = number if place.timer == number else self._timer[number]
        if place.work and place.construct:
            region = self._steps[self._path_in(within, place.construct.path)][1]
            is_renamed = self._functions.functions[region].role == Role.OPENMP_BODY
            if is_renamed and place.construct.function == place.work.region:
                place = place._replace(work=place.work._replace(region=region))
        return place._replace(path=path, function=self._steps[path][1], timer=timer)

    def insert(self) -> None:
        by_node = self._places.by_node
        for number in self._plain:
            node = self._nodes[number]
            if number in self._places.ranges:
                by_node[number] = self._place_range(number)
            elif node.kind in (Kind.EVENT, Kind.OFF_CPU) and node.parent != NO_NODE:
                by_node[number] = by_node[node.parent]
            elif self._range[number] != NO_NODE:
                by_node[number] = self._moved(number)


def insert_ranges(places: Places, usage: Usage) -> None:
    if places.ranges:
        _Ranges(places, usage).insert()
