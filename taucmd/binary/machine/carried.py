"""Which floating-point values one pass through an innermost loop needs from the pass before."""

from typing import NamedTuple

from taucmd.binary.machine import nests
from taucmd.binary.machine.listing import Listing
from taucmd.binary.machine.nests import Cycle
from taucmd.data.code import Carried


class _Origin(NamedTuple):
    register: int  # at the loop's head
    is_summed: bool  # It has only been copied, added to, or compared with.
    through: frozenset[int]  # the places of the arithmetic on the way


# What each register that has been written comes from.
_State = dict[int, dict[int, _Origin]]


class Chains(NamedTuple):
    kind: Carried
    places: set[int]  # of the instructions that each pass must wait for
    written: set[int]  # all registers that the loop changes


def _origins(state: _State, register: int) -> dict[int, _Origin]:
    return state.get(register, {register: _Origin(register, True, frozenset())})


def _merged(groups: list[dict[int, _Origin]]) -> dict[int, _Origin]:
    merged: dict[int, _Origin] = {}
    for origin in (origin for group in groups for origin in group.values()):
        known = merged.get(origin.register, origin)
        merged[origin.register] = _Origin(
            origin.register, known.is_summed and origin.is_summed, known.through | origin.through
        )
    return merged


def _joined(states: list[_State]) -> _State:
    registers = {register for state in states for register in state}
    return {each: _merged([_origins(state, each) for state in states]) for each in registers}


def chains(listing: Listing, cycle: Cycle, stream_stores: set[int]) -> Chains:
    """A running sum that goes to one of `stream_stores` is needed in every pass, so it is no mere
    sum."""
    after: dict[int, _State] = {}
    stored: set[int] = set()
    for block in nests.in_order(listing, cycle):
        state = _joined([after[each] for each in listing.predecessors[block] if each in after])
        for place in listing.blocks[block].instructions:
            meaning = listing.meaning(place)
            step = {place} if meaning.flops else set()
            result = _merged(
                [
                    {
                        key: _Origin(key, summed and source in meaning.passed_on, through | step)
                        for key, summed, through in _origins(state, source).values()
                    }
                    for source in meaning.sources
                ]
            )
            if place in stream_stores:
                stored.update(result)
            state.update(dict.fromkeys(meaning.results, result))
        after[block] = state
    end = _joined([after[each] for each in listing.predecessors[cycle.head] if each in after])
    carried = [end[each][each] for each in end if each in end[each] and end[each][each].through]
    kind = Carried.NOTHING
    if carried:
        are_sums = all(each.is_summed and each.register not in stored for each in carried)
        kind = Carried.SUM if are_sums else Carried.RECURRENCE
    return Chains(kind, {place for each in carried for place in each.through}, set(end))
