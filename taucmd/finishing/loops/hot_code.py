"""Finds the functions that are worth reading, and gives each sample its innermost loop.

A sample that is in no loop of its own function belongs to the loop that called that function.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from taucmd.binary.cursor import DAMAGE
from taucmd.binary.machine.listing import Unreadable
from taucmd.binary.machine.nests import Cycle
from taucmd.binary.program import Producer, collector_paused
from taucmd.data import libraries
from taucmd.data.code import Code, Loop, Work
from taucmd.data.functions import Role
from taucmd.data.numbering import Numbering
from taucmd.finishing.loops import builds, snapshots, traffic
from taucmd.finishing.loops.routines import Routine
from taucmd.finishing.loops.shape import Shape, work_of
from taucmd.finishing.loops.snapshots import Snapshot
from taucmd.finishing.places import Places
from taucmd.finishing.processes import Member
from taucmd.finishing.raw import Kind, Module
from taucmd.finishing.reduced_run import Usage
from taucmd.finishing.shared_tree import Node

_HOT, _WORTH_A_NOTE = 0.005, 0.05  # shares of the samples' weight
_FEWEST_SAMPLES = 3
_MOST_CALLERS = 8
_MADE_OF_LOOPS = frozenset({"memcpy", "memmove", "memset"})


class _Extent(NamedTuple):
    """A function's. Code without a symbol has one that is empty."""

    module: Module
    start: int = 0
    end: int = 0


@dataclass
class _Gathered:
    """What fell in one loop."""

    routine: Routine
    nodes: list[int] = field(default_factory=list)
    own_nodes: set[int] = field(default_factory=set)  # those in its own instructions
    own_snapshots: list[Snapshot] = field(default_factory=list)
    addresses: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))


class _Analysis:
    def __init__(self, places: Places, usage: Usage) -> None:
        self._places, self._nodes, self._usage = places, places.nodes, usage
        self._programs = places.names.programs
        self.sampled = [
            number
            for number in np.flatnonzero(usage.has_calls & usage.has_ticks).tolist()
            if self._nodes[number].kind == Kind.FRAME and not places.of(number).in_runtime
        ]
        self._whole = float(usage.ticks[self.sampled].sum())
        self._extent_at = cache(self._find_extent)
        self._routines: dict[_Extent, Routine | None] = {}
        self._gathered: dict[Cycle, _Gathered] = {}
        self._producers: Numbering[Producer] = Numbering()
        self.notes: list[str] = []

    def _find_extent(self, module: Module | None, address: int) -> _Extent | None:
        if module is None or module not in self._programs:
            return None
        if libraries.is_system_library(module.path):
            return None
        symbols = self._programs[module].symbols.around(address)
        return _Extent(module, symbols[0].start, symbols[0].end) if symbols else _Extent(module)

    def _routine_at(self, module: Module | None, address: int) -> Routine | None:
        extent = self._extent_at(module, address)
        return self._routines.get(extent) if extent else None

    def _routine_of(self, node: Node) -> Routine | None:
        return self._routine_at(node.module, node.address)

    def _is_hot(self, samples: list[int], share: float = _HOT) -> bool:
        has_enough = self._usage.calls[samples].sum() >= _FEWEST_SAMPLES
        return bool(has_enough and self._usage.ticks[samples].sum() >= share * self._whole)

    def _read(self, extent: _Extent, samples: list[int]) -> Routine | None:
        program, name = self._programs[extent.module], os.path.basename(extent.module.path)
        note = f"The loops of {name} are not known: it is stripped of its symbols."
        try:
            if extent.end:
                return Routine(extent.module, program, extent.start, extent.end)
        except (Unreadable, *DAMAGE) as error:
            symbol = program.symbols.around(extent.start)[0].name
            note = f"The loops of {symbol} in {name} are not known: its machine code {error}."
        if self._is_hot(samples, _WORTH_A_NOTE):
            self.notes.append(note)
        return None

    def gather_samples(self) -> None:
        pending = {number: [number] for number in self.sampled}  # by the frame that they are at
        for _ in range(_MOST_CALLERS):
            by_extent: dict[_Extent | None, list[int]] = defaultdict(list)
            for frame, samples in pending.items():
                node = self._nodes[frame]
                by_extent[self._extent_at(node.module, node.address)] += samples
            for extent, samples in by_extent.items():
                if extent and extent not in self._routines and self._is_hot(samples):
                    self._routines[extent] = self._read(extent, samples)
            pending = self._settle(pending)

    def _settle(self, pending: dict[int, list[int]]) -> dict[int, list[int]]:
        """Those that are in no loop move on to their callers."""
        above: dict[int, list[int]] = defaultdict(list)
        for frame, samples in pending.items():
            node = self._nodes[frame]
            routine = self._routine_of(node)
            if routine and (cycle := routine.loop_at(node.address)):
                gathered = self._gathered.setdefault(cycle, _Gathered(routine))
                gathered.nodes += samples
                gathered.own_nodes.update({frame}.intersection(samples))
                continue
            # Hot code that could not be read may well have loops of its own.
            extent = self._extent_at(node.module, node.address)
            is_unread = extent in self._routines and not routine
            if self._nodes[node.parent].kind == Kind.FRAME and not is_unread:
                above[node.parent] += samples
        return above

    def gather_snapshots(self, members: list[Member]) -> None:
        """A snapshot has no callers. It goes to the loop that has most samples of its function."""
        callers: dict[Routine, Counter[Cycle]] = defaultdict(Counter)
        for cycle, gathered in self._gathered.items():
            for number in set(gathered.nodes) - gathered.own_nodes:
                if routine := self._routine_of(self._nodes[number]):
                    callers[routine][cycle] += int(self._usage.calls[number])
        for snapshot in snapshots.read(members) if self._gathered else ():
            if not (routine := self._routine_at(snapshot.module, snapshot.first.address)):
                continue
            own = routine.loop_at(snapshot.first.address)
            chosen = own or max(callers[routine], key=callers[routine].__getitem__, default=None)
            if chosen and (found := self._gathered.get(chosen)):
                found.own_snapshots += [snapshot] if own else []
                if (address := traffic.stalled_address(routine, snapshot.first)) is not None:
                    found.addresses[snapshot.process].append(address)

    def _math_call(self, number: int) -> str | None:
        """If a sample is in the math library: the function that the program called, or nothing."""
        module = self._nodes[number].module
        if not (module and libraries.is_math_library(module.path)):
            return None
        for _, node in self._places.names.tree.ancestry(number):
            if node.module != module:
                routine = self._routine_of(node)
                return routine.callee(routine.listing.place_of(node.address)) if routine else ""
        return ""

    def _stalls(
        self, shape: Shape, found: _Gathered
    ) -> tuple[Counter[Work], Counter[int], list[str]]:
        """Samples by their work, and by their place in the loop; and the math functions."""
        works: Counter[Work] = Counter()
        by_place: Counter[int] = Counter()
        math: Counter[str] = Counter()
        for number in found.nodes:
            node, count = self._nodes[number], int(self._usage.calls[number])
            if number in found.own_nodes:
                by_place[place := found.routine.stalled_before(node.address)] += count
                works[shape.work_at(place)] += count
            elif (called := self._math_call(number)) is not None:
                works[Work.MATH_LIBRARY] += count
                math[called] += count
            elif routine := self._routine_of(node):
                works[work_of(routine, routine.stalled_before(node.address))] += count
            else:
                works[Work.CALL] += count
        return works, by_place, [name for name, _ in math.most_common() if name]

    def _build(self, routine: Routine) -> int | None:
        return self._producers[routine.producer] if routine.producer else None

    def _loop(self, cycle: Cycle, found: _Gathered, outer: int | None) -> Loop | None:
        routine = found.routine
        if not (source := routine.source_of(cycle)):
            return None
        (frame, last_line), shape = source, Shape(routine, cycle)
        # The code that shares out a loop has no line of its own, but the directive is known.
        shared = self._places.tables.loop_at(routine.module.path, frame.file, last_line)
        if shared and frame.function.role == Role.OPENMP_BODY and not cycle.outer:
            frame, last_line = frame._replace(line=shared.line), shared.last_line
        works, stalls, math = self._stalls(shape, found)
        samples, masks = works.total(), shape.computing_registers()
        subnormal = sum(
            each.samples
            for each in found.own_snapshots
            if any(each.first.subnormals[bits] & masks[bits] for bits in masks)
        )
        body = shape.body({routine.listing.block_of(place) for place in stalls})
        lines, remark, has_twin = range(frame.line, last_line + 1), "", False
        if frame.line and not body.vector_bits and not cycle.inner:
            has_twin = bool(body.element_bits) and routine.has_vector_twin(cycle, frame.file, lines)
            # Where the compiler made a call of an inner loop, its remarks are about that one.
            if routine.producer and _MADE_OF_LOOPS.isdisjoint(body.calls):
                linked_at = routine.module.mtime_ns / 1e9
                remark = builds.remark_on(routine.producer, linked_at, frame.file, lines)
        return Loop(
            function=self._places.tables.functions.add(frame.function),
            file=frame.file,
            line=frame.line,
            last_line=last_line,
            offset=routine.offset_of(cycle),
            outer=outer,
            is_innermost=not cycle.inner,
            build=self._build(routine),
            is_installed=libraries.is_installed(routine.module.path),
            is_unoptimized=routine.is_unoptimized,
            body=body,
            samples=samples,
            busy={work: count / samples for work, count in works.most_common()},
            math_functions=math,
            memory=traffic.memory_of(shape, stalls, samples, found.own_snapshots, found.addresses),
            subnormal_share=subnormal / max(sum(each.samples for each in found.own_snapshots), 1),
            snapshots=len(found.own_snapshots),
            has_vector_twin=has_twin,
            remark=remark,
        )

    def loops(self) -> tuple[list[Loop], dict[int, int]]:
        """The hot ones and those around them; and for each node with samples, its loop."""
        loops: list[Loop] = []
        numbers: dict[Cycle, int | None] = {}

        def add(cycle: Cycle, routine: Routine) -> int | None:
            if cycle not in numbers:
                outer = add(cycle.outer, routine) if cycle.outer else None
                loop = self._loop(cycle, self._gathered.get(cycle) or _Gathered(routine), outer)
                numbers[cycle] = len(loops) if loop else None
                loops.extend([loop] if loop else [])
            return numbers[cycle]

        for cycle, found in self._gathered.items():
            if self._is_hot(found.nodes):
                add(cycle, found.routine)
        by_node = {
            node: number
            for cycle, found in self._gathered.items()
            if (number := numbers.get(cycle)) is not None
            for node in found.nodes
        }
        return loops, by_node

    def _users_routines(self) -> Iterator[tuple[int, Routine]]:
        """Those that were read and that the user builds, for each node with samples in one."""
        for number in self.sampled:
            routine = self._routine_of(self._nodes[number])
            if routine and not libraries.is_installed(routine.module.path):
                yield number, routine

    def code(self, loops: list[Loop], members: list[Member]) -> Code:
        unoptimized = {}
        for number, routine in self._users_routines():
            build = self._build(routine)  # A comparison shows the flags of code without loops too.
            if routine.is_unoptimized:
                unoptimized[self._places.of(number).function] = build
        built = list(map(builds.build_of, self._producers))
        machine = snapshots.machine_of(members)
        return Code(loops, built, list(unoptimized.items()), machine, notes=self.notes)


@collector_paused()
def analysed(places: Places, usage: Usage, members: list[Member]) -> tuple[Code, dict[int, int]]:
    """Also gives the loop of each node that has samples in one."""
    analysis = _Analysis(places, usage)
    analysis.gather_samples()
    analysis.gather_snapshots(members)
    loops, by_node = analysis.loops()
    return analysis.code(loops, members), by_node
