"""What one pass through an innermost loop does to its variables, and so to its addresses."""

from collections.abc import Iterator
from typing import NamedTuple

from taucmd.binary.machine import nests
from taucmd.binary.machine.formulas import Formula, named
from taucmd.binary.machine.instructions import Access, Loaded, Meaning
from taucmd.binary.machine.listing import Listing
from taucmd.binary.machine.nests import Cycle

# The start of the name of a value that is loaded from one address in every pass, such as a member
# of `this`. It does not change, but no snapshot has it.
UNSEEN = "at "

# The variables that have been assigned, as formulas of the values at the head; None if unknown.
_State = dict[str, Formula | None]


class Stream(NamedTuple):
    """An access whose address moves by the same amount in every pass, which may be 0."""

    address: Formula  # of the values at the loop's head
    stride: Formula


def _evaluated(formula: Formula | None, state: _State) -> Formula | None:
    return formula and formula.replaced(lambda name: state.get(name, named(name)))


def _joined(states: list[_State]) -> _State:
    if len(states) == 1:
        return dict(states[0])
    joined: _State = {}
    for name in {name for state in states for name in state}:
        values = {state.get(name, named(name)) for state in states}
        joined[name] = values.pop() if len(values) == 1 else None
    return joined


class Pass:
    def __init__(self, listing: Listing, cycle: Cycle) -> None:
        self._addresses: dict[int, Formula | None] = {}  # by an instruction's place
        self._loaded_from: dict[str, Formula] = {}
        places = (place for block in cycle.blocks for place in listing.blocks[block].instructions)
        self._changed_vectors = {each for p in places for each in listing.meaning(p).results}
        after: dict[int, _State] = {}
        for block in nests.in_order(listing, cycle):
            state = _joined([after[e] for e in listing.predecessors[block] if e in after])
            for place in listing.blocks[block].instructions:
                self._run(place, listing.meaning(place), state)
            after[block] = state
        self._end = _joined([after[e] for e in listing.predecessors[cycle.head] if e in after])

    def _loaded(self, address: Formula | None, access: Access | None) -> Formula | None:
        if address is None and not (access and access.is_local):
            return None
        name = f"{UNSEEN}{sorted(address.terms) if address else len(self._loaded_from)}"
        self._loaded_from[name] = address or Formula()
        return named(name)

    def _new_value(
        self,
        meaning: Meaning,
        value: Formula | Loaded | None,
        address: Formula | None,
        state: _State,
    ) -> Formula | None:
        if isinstance(value, Loaded):
            return self._loaded(address, meaning.access)
        # A compiler that is short of general registers keeps pointers in vector registers.
        is_from_vector = value is None and meaning.sources and not meaning.access
        if is_from_vector and self._changed_vectors.isdisjoint(meaning.sources):
            return named(f"{UNSEEN}vector {meaning.sources}")
        return _evaluated(value, state)

    def _run(self, place: int, meaning: Meaning, state: _State) -> None:
        address = _evaluated(meaning.access.address, state) if meaning.access else None
        self._addresses[place] = address
        results = {
            name: self._new_value(meaning, value, address, state)
            for name, value in meaning.assignments
        }
        state.update(results)

    def _is_constant(self, formula: Formula) -> bool:
        return all(
            self._is_constant(self._loaded_from[name])
            if name in self._loaded_from
            else self._end.get(name, named(name)) == named(name)
            for name in formula.names
        )

    def _in_next_pass(self, name: str) -> Formula | None:
        if self._is_constant(named(name)):
            return named(name)
        value = self._end.get(name)
        return value if value and self._is_constant(value - named(name)) else None

    def streams(self) -> Iterator[tuple[int, Stream]]:
        """Each with the place of its instruction."""
        for place, address in self._addresses.items():
            following = address and address.replaced(self._in_next_pass)
            if address and following and self._is_constant(following - address):
                yield place, Stream(address, following - address)
