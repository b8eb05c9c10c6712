"""The one tree of all a run's processes. It still has addresses in place of names."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from taucmd.data.columns import Ints
from taucmd.data.numbering import Numbering
from taucmd.finishing.part import NO_NODE, Nodes
from taucmd.finishing.raw import Kind, Label, Module


class Node(NamedTuple):
    """See part.Nodes."""

    parent: int
    kind: int
    flags: int
    setup: int
    label: Label
    module: Module | None
    address: int


class SharedTree:
    """A parent comes before its children."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._numbers: Numbering[object] = Numbering()

    def add(self, nodes: Nodes, labels: list[Label], modules: list[Module]) -> Ints:
        """Gives the number here of each of a part's nodes, and then NO_NODE for its NO_NODE."""
        known = map(self._numbers.__getitem__, nodes.path_hash.tolist())
        numbers = np.concatenate([np.fromiter(known, np.int32, len(nodes)), [np.int32(NO_NODE)]])
        new = nodes.where(numbers[:-1] >= len(self.nodes))
        label_or_none, module_or_none = [*labels, Label()], [*modules, None]
        self.nodes += map(
            Node,
            *(each.tolist() for each in (numbers[new.parent], new.kind, new.flags, new.setup)),
            [label_or_none[label] for label in new.label.tolist()],
            [module_or_none[module] for module in new.module.tolist()],
            new.address.view(np.uint64).tolist(),
        )
        return numbers

    def blocked_below(self, parent: int) -> int:
        """A node for time off the CPU that the runtime did not live to record."""
        if (number := self._numbers[parent, Kind.OFF_CPU]) == len(self.nodes):
            setup = self.nodes[parent].setup
            self.nodes.append(Node(parent, Kind.OFF_CPU, 0, setup, Label(), None, 0))
        return number

    def ancestry(self, number: int) -> Iterator[tuple[int, Node]]:
        """A node and those above it, short of the root."""
        while number != NO_NODE and (node := self.nodes[number]).parent != NO_NODE:
            yield number, node
            number = node.parent
