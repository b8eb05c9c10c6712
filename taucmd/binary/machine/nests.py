"""The loops in a function's control flow. A loop is a set of blocks that can all reach each other,
and those within it are found by cutting the jumps back to its head."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from taucmd.binary.machine.listing import Listing

_DEEPEST = 24


@dataclass(eq=False)
class Cycle:
    head: int  # a block
    blocks: set[int]  # with those of the loops within it
    outer: "Cycle | None"
    inner: list["Cycle"] = field(default_factory=list)

    @property
    def own_blocks(self) -> set[int]:
        return self.blocks.difference(*(each.blocks for each in self.inner))


def _finishing_order(successors: dict[int, list[int]], starts: list[int]) -> list[int]:
    """Of a depth-first search: a block comes after all that it leads to, jumps back aside."""
    order, seen = [], set()
    stack = [(-1, iter(starts))]
    while stack:
        left = stack[-1][1]
        if (following := next((each for each in left if each not in seen), None)) is None:
            order.append(stack.pop()[0])
        else:
            seen.add(following)
            stack.append((following, iter(successors[following])))
    return order[:-1]


def _edges(listing: Listing, blocks: set[int], head: int | None) -> dict[int, list[int]]:
    return {
        block: [
            each for each in listing.blocks[block].successors if each in blocks and each != head
        ]
        for block in blocks
    }


def _cycles(listing: Listing, blocks: set[int], head: int | None) -> Iterator[tuple[int, set[int]]]:
    """Each with its head: the block at which a search from the start first enters it."""
    successors, left = _edges(listing, blocks, head), set(blocks)
    for first in reversed(_finishing_order(successors, [head or 0, *sorted(blocks)])):
        members, pending = set(), [first]
        while pending:
            if (block := pending.pop()) in left:
                left.remove(block)
                members.add(block)
                pending += () if block == head else listing.predecessors[block]
        if len(members) > 1 or (members and first in successors[first]):
            yield first, members


def innermost_loops(listing: Listing) -> dict[int, Cycle]:
    """By block, for those that are in a loop."""
    found: dict[int, Cycle] = {}

    def search(blocks: set[int], outer: Cycle | None, depth: int) -> None:
        for head, members in list(_cycles(listing, blocks, outer.head if outer else None)):
            cycle = Cycle(head, members, outer)
            if outer:
                outer.inner.append(cycle)
            found.update(dict.fromkeys(members, cycle))
            if depth < _DEEPEST:
                search(members, cycle, depth + 1)

    search(set(range(len(listing.blocks))), None, 1)
    return found


def in_order(listing: Listing, cycle: Cycle) -> list[int]:
    """An innermost loop's blocks, each after all that can lead to it within one pass."""
    return _finishing_order(_edges(listing, cycle.blocks, cycle.head), [cycle.head])[::-1]


def always_run(listing: Listing, cycle: Cycle) -> set[int]:
    """The blocks that no pass through a loop goes around."""
    before: dict[int, set[int]] = {}
    for block in in_order(listing, cycle):
        ways = [before[each] for each in listing.predecessors[block] if each in before]
        before[block] = {block} | (set.intersection(*ways) if ways else set())
    return set.intersection(*(before[e] for e in listing.predecessors[cycle.head] if e in before))
