"""What a loop's instructions say about it."""

from collections import Counter

from taucmd.binary.machine import carried, nests
from taucmd.binary.machine.instructions import Variable
from taucmd.binary.machine.nests import Cycle
from taucmd.binary.machine.passes import Pass, Stream
from taucmd.data.code import Body, Carried, Work
from taucmd.finishing.loops.routines import Routine

_LONGEST = 4000  # instructions of a loop that is followed through a pass
_NEAR_BYTES = 256
_GENERAL_REGISTERS = 32  # as many as a snapshot has room for
_LIGHT_WORK = (Work.FLOAT, Work.INTEGER, Work.SHUFFLE)


class Shape:
    def __init__(self, routine: Routine, cycle: Cycle) -> None:
        self.routine, self.cycle, self._meaning = routine, cycle, routine.listing.meaning
        self._places = list(routine.places_in(cycle.own_blocks))
        # By place, those that go beyond the stack; and of those, the ones that take even steps.
        self.accesses = {
            place: access
            for place in self._places
            if (access := self._meaning(place).access) and not access.is_local
        }
        self.streams: dict[int, Stream] = {}
        self.is_followed = not cycle.inner and len(self._places) <= _LONGEST
        self._chains = carried.Chains(Carried.NOTHING, set(), set())
        if self.is_followed:
            streams = Pass(routine.listing, cycle).streams()
            self.streams = {place: each for place, each in streams if place in self.accesses}
            stores = {
                p for p, s in self.streams.items() if self.accesses[p].writes and s.stride.terms
            }
            self._chains = carried.chains(routine.listing, cycle, stores)

    def work_at(self, place: int) -> Work:
        """What a sample there found. An addition that reads memory waits for that, unless it has
        to wait for the last pass's."""
        return work_of(self.routine, place, place in self._chains.places)

    def _carries_through_memory(self) -> bool:
        """Whether a pass reads what one shortly before it wrote."""
        written = [each for place, each in self.streams.items() if self.accesses[place].writes]
        read = {each for place, each in self.streams.items() if self.accesses[place].reads}
        for store in written:
            for load in read:
                lead, step = store.address - load.address, store.stride.constant
                is_near = not lead.names and abs(lead.constant) <= _NEAR_BYTES
                if is_near and lead.constant * step > 0 and lead.constant % step == 0:
                    return True
        return False

    def body(self, sampled: set[int]) -> Body:
        """Of the blocks that every pass takes, and those that are `sampled`."""
        blocks = self.cycle.own_blocks
        always = nests.always_run(self.routine.listing, self.cycle) if self.is_followed else blocks
        places = list(self.routine.places_in(always | (sampled & blocks)))
        meanings = [each for each in map(self._meaning, places) if not each.is_filler]
        arithmetic = [each for each in meanings if each.element_bits]
        widths = Counter(each.vector_bits for each in arithmetic)
        widths = widths or Counter(each.vector_bits for each in meanings if each.vector_bits)
        elements = Counter(each.element_bits for each in arithmetic)
        calls = (p for p in self._places if self._meaning(p).work == Work.CALL)
        divisors = {each.divisor for each in meanings if each.divisor is not None}
        is_recurrence = self._carries_through_memory()
        sometimes = (p for p in self.routine.places_in(blocks - always) if p in self.accesses)
        return Body(
            mix=dict(Counter(each.work for each in meanings).most_common()),
            vector_bits=min(widths, key=lambda bits: (-widths[bits], bits), default=0),
            element_bits=max(elements, key=elements.__getitem__, default=0),
            flops=sum(each.flops for each in meanings),
            is_old_encoding=any(each.is_old_encoding for each in arithmetic),
            has_branches=not always.issuperset(sampled & blocks),
            calls=sorted({self.routine.callee(place) for place in calls}),
            carried=Carried.RECURRENCE if is_recurrence else self._chains.kind,
            irregular_accesses=sum(p in self.accesses and p not in self.streams for p in places),
            has_fixed_divisor=self.is_followed and bool(divisors - self._chains.written),
            has_conditional_stores=any(self.accesses[place].writes for place in sometimes),
        )

    def shortest_pass(self) -> int:
        """The instructions that every pass through an innermost loop takes."""
        always = nests.always_run(self.routine.listing, self.cycle)
        return len(list(self.routine.places_in(always)))

    def unchanged_registers(self) -> set[str]:
        """The general ones, by their names as variables."""
        changed = {name for p in self._places for name, _ in self._meaning(p).assignments}
        return {Variable(register).name for register in range(_GENERAL_REGISTERS)} - changed

    def computing_registers(self) -> dict[int, int]:
        """By an element's bits, a bit for each vector register that its arithmetic uses."""
        masks = {32: 0, 64: 0}
        for meaning in map(self._meaning, self._places):
            if meaning.flops and meaning.element_bits in masks:
                for register in (*meaning.sources, *meaning.results):
                    masks[meaning.element_bits] |= 1 << register
        return masks


def work_of(routine: Routine, place: int, is_in_chain: bool = False) -> Work:
    meaning = routine.listing.meaning(place)
    if not meaning.access:
        return meaning.work
    if meaning.access.is_local:
        return Work.SHUFFLE if meaning.work == Work.MEMORY else meaning.work
    return Work.MEMORY if meaning.work in _LIGHT_WORK and not is_in_chain else meaning.work
