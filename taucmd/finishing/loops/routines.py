"""A hot function's machine code, and which instruction a sample in it waited for."""

from collections.abc import Iterator
from functools import cache, cached_property

from taucmd.binary.machine import nests
from taucmd.binary.machine.listing import Listing
from taucmd.binary.machine.nests import Cycle
from taucmd.binary.program import Producer, Program
from taucmd.data import libraries
from taucmd.data.code import Work
from taucmd.finishing import symbols
from taucmd.finishing.loops import builds
from taucmd.finishing.raw import Module
from taucmd.finishing.symbols import Frame, Stack

_PROBES = 32  # instructions of a loop whose lines are looked up
_MOST_OF_THEM = 0.6


class Routine:
    def __init__(self, module: Module, program: Program, start: int, end: int) -> None:
        """Raises Unreadable."""
        self.module, self.program, self.start = module, program, start
        self.listing = Listing(program.elf, start, end)
        self._loops, self._end = nests.innermost_loops(self.listing), end
        self.stalled_before = cache(self._stalled_before)

    @cached_property
    def producer(self) -> Producer | None:
        return self.program.producer_at(self.start)

    @cached_property
    def is_unoptimized(self) -> bool:
        level = builds.build_of(self.producer).level if self.producer else None
        return self.listing.is_unoptimized and level in (None, "-O0")

    def offset_of(self, cycle: Cycle) -> int:
        head = self.listing.blocks[cycle.head].instructions.start
        return self.listing.instructions[head].address - self.start

    def loop_at(self, address: int) -> Cycle | None:
        if not self.start <= address < self._end:
            return None
        return self._loops.get(self.listing.block_of(self.listing.place_of(address)))

    def places_in(self, blocks: set[int]) -> Iterator[int]:
        for block in sorted(blocks):
            yield from self.listing.blocks[block].instructions

    def _stalled_before(self, address: int) -> int:
        """An interrupt lets the oldest instruction finish, and so lands on the one after it."""
        listing, place = self.listing, self.listing.place_of(address)
        block = listing.block_of(place)
        if place > listing.blocks[block].instructions.start:
            return place - 1
        ways_in, cycle = listing.predecessors[block], self._loops.get(block)
        ways_in = [each for each in ways_in if cycle and each in cycle.blocks] or ways_in
        if not ways_in:
            return place
        before = listing.blocks[ways_in[0]].instructions
        # A comparison and its jump finish together.
        if len(before) > 1 and listing.meaning(before[-1]).work == Work.BRANCH:
            compared = listing.meaning(before[-2])
            if compared.access and compared.work == Work.INTEGER and not compared.assignments:
                return before[-2]
        return before[-1]

    def _stack(self, place: int) -> Stack:
        address = self.listing.instructions[place].address
        return symbols.stack_at(self.program, self.module.path, address)

    def _turning_points(self, cycle: Cycle) -> list[int]:
        """The jumps that go back to a loop's head, or else out of it, with their tests."""
        blocks = [self.listing.blocks[each] for each in sorted(cycle.own_blocks)]
        leaving = [each for each in blocks if not cycle.blocks.issuperset(each.successors)]
        closing = [each for each in blocks if cycle.head in each.successors]
        chosen = [each for each in closing if each in leaving] or leaving or closing or blocks
        return [place for each in chosen[:_PROBES] for place in each.instructions[-2:]]

    def source_of(self, cycle: Cycle) -> tuple[Frame, int] | None:
        """The function, inlined or not, that has the loop, at its first line; and its last line.
        None for our own code."""
        places = list(self.places_in(cycle.blocks))
        probes = [
            self._stack(each) for each in (*places[:: len(places) // _PROBES + 1], places[-1])
        ]
        turns = [stack for stack in map(self._stack, self._turning_points(cycle)) if stack]
        if not turns:
            return None

        def frames_like(model: Stack, depth: int, stacks: list[Stack]) -> list[Frame]:
            within = (each for each in stacks if each[:depth] == model[:depth] and each[depth:])
            return [e[depth] for e in within if e[depth].function == model[depth].function]

        model = min(turns, key=len)
        depth = max(
            depth
            for depth, frame in enumerate(model)
            if depth == 0
            or (
                len(frames_like(model, depth, probes)) >= _MOST_OF_THEM * len(probes)
                and not libraries.is_system_header(frame.file)
            )
        )
        home = model[depth]
        tests, body = (
            sorted(
                f.line for f in frames_like(model, depth, stacks) if f.file == home.file and f.line
            )
            for stacks in (turns, probes)
        )
        first = min(tests or body, default=0)
        if body and body[len(body) // 4] < first:  # Its test has a line near its end.
            first = body[0]
        return home._replace(line=first), max([first, *body, *tests])

    def has_vector_twin(self, cycle: Cycle, file: str, lines: range) -> bool:
        """Whether a loop beside this one does the same lines with vectors."""
        siblings = {e for e in self._loops.values() if e.outer is cycle.outer and not e.inner}
        for other in siblings - {cycle}:
            meanings = map(self.listing.meaning, self.places_in(other.blocks))
            is_vector = any(each.vector_bits and each.element_bits for each in meanings)
            source = self.source_of(other) if is_vector else None
            if source and source[0].file == file and source[0].line in lines:
                return True
        return False

    def callee(self, place: int) -> str:
        """Empty if the call is indirect."""
        target = self.listing.meaning(place).target
        levels = self.program.levels_at(target) if target else []
        return levels[0].routine.name.removesuffix("@plt") if levels else ""
