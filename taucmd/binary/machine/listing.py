"""One function's machine code, as blocks of instructions that run together."""

import re
from bisect import bisect_right
from functools import cache, cached_property
from typing import Any, NamedTuple

from taucmd.binary import elf
from taucmd.binary.machine.aarch64 import AARCH64
from taucmd.binary.machine.instructions import Flow, Instruction, InstructionSet, Meaning
from taucmd.binary.machine.x86 import X86

_SETS = {elf.X86_64: X86, elf.AARCH64: AARCH64}
_LONGEST = 1 << 19  # bytes
_PROLOGUE = 12  # instructions


class Unreadable(Exception):
    """Its text completes "its machine code ..."."""


class Block(NamedTuple):
    instructions: range  # their places in the listing
    successors: list[int]


@cache
def _disassembler(instruction_set: InstructionSet) -> Any:
    import capstone

    return capstone.Cs(*(getattr(capstone, name) for name in instruction_set.capstone_names))


class Listing:
    def __init__(self, file: elf.Elf, start: int, end: int) -> None:
        """Raises Unreadable."""
        if file.machine not in _SETS:
            raise Unreadable("is neither x86-64 nor aarch64")
        if end - start > _LONGEST:
            raise Unreadable("is too long")
        self._set = _SETS[file.machine]
        code = file.code_at(start, end - start)
        self.instructions = [
            Instruction(address, size, f"{mnemonic} {operands}".rstrip())
            for address, size, mnemonic, operands in _disassembler(self._set).disasm_lite(
                code, start
            )
        ]
        if not code or sum(each.size for each in self.instructions) < len(code):
            raise Unreadable("has instructions that the disassembler does not know")
        self._addresses = [each.address for each in self.instructions]
        prologue = self.instructions[:_PROLOGUE]
        self._has_frame_pointer = any(e.text == self._set.sets_frame_pointer for e in prologue)
        self.blocks = self._blocks()
        self._starts = [block.instructions.start for block in self.blocks]

    def meaning(self, place: int) -> Meaning:
        return self._set.meaning(self.instructions[place].text, self._has_frame_pointer)

    def place_of(self, address: int) -> int:
        """That of the instruction that holds an address."""
        return bisect_right(self._addresses, address) - 1

    def block_of(self, place: int) -> int:
        return bisect_right(self._starts, place) - 1

    @cached_property
    def predecessors(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.blocks]
        for number, block in enumerate(self.blocks):
            for successor in block.successors:
                found[successor].append(number)
        return found

    @cached_property
    def is_unoptimized(self) -> bool:
        """Such code keeps every variable in its frame, though it has registers to spare."""
        text = "\n".join(each.text for each in self.instructions)
        in_frame, in_spares = (
            len(re.findall(pattern, text)) / len(self.instructions)
            for pattern in (self._set.frame_variable, self._set.spare_registers)
        )
        return in_frame >= 0.2 and in_spares < 0.04

    def _blocks(self) -> list[Block]:
        places = {address: place for place, address in enumerate(self._addresses)}
        flows = [self._set.flow(each.text) for each in self.instructions]
        firsts = {0}
        for place, (flow, target) in enumerate(flows):
            if flow != Flow.ON:
                firsts.add(place + 1)
                firsts.add(places.get(target or -1, 0))
        starts = sorted(firsts - {len(flows)})
        numbers = {start: number for number, start in enumerate(starts)}
        blocks, switches = [], []
        for number, (start, stop) in enumerate(zip(starts, [*starts[1:], len(flows)], strict=True)):
            (flow, target), successors = flows[stop - 1], []
            if flow in (Flow.ON, Flow.MAY_JUMP) and stop < len(flows):
                successors.append(number + 1)
            if target in places:
                successors.append(numbers[places[target]])
            elif flow == Flow.JUMPS and target is None:
                switches.append(successors)
            blocks.append(Block(range(start, stop), successors))
        # A switch's table is not read. Its cases are the blocks that nothing else reaches.
        reached = {0, *(each for block in blocks for each in block.successors)}
        for successors in switches:
            successors += (number for number in range(len(blocks)) if number not in reached)
        return blocks
