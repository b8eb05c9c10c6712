"""What an instruction does, in terms that hold for every processor."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from taucmd.binary.machine.formulas import Formula
from taucmd.data.code import Work


class Flow(Enum):
    ON = auto()  # to the next instruction
    MAY_JUMP = auto()
    JUMPS = auto()  # Without a target, to an address that is computed.
    ENDS = auto()


class Access(NamedTuple):
    address: Formula | None  # of the registers before the instruction; None for a gather
    size: int
    reads: bool
    writes: bool
    is_local: bool  # It is of a variable on the stack, or at a fixed address.


class Variable(NamedTuple):
    """A general register, or a place on the stack."""

    register: int  # its place in a snapshot; see runtime/core/format.h
    offset: int | None = None  # from the register, for a place on the stack
    size: int = 8

    @property
    def name(self) -> str:
        return f"{self.register} {'' if self.offset is None else self.offset} {self.size}"

    @staticmethod
    def named(name: str) -> "Variable":
        register, offset, size = name.split(" ")
        return Variable(int(register), int(offset) if offset else None, int(size))


class Loaded(NamedTuple):
    """As a new value: whatever the instruction's access read."""


# A variable's name, and its new value. None if no formula has it.
Assignment = tuple[str, Formula | Loaded | None]


@dataclass(frozen=True)
class Meaning:
    work: Work = Work.INTEGER
    flow: Flow = Flow.ON
    target: int | None = None  # of a jump or a call
    access: Access | None = None
    assignments: tuple[Assignment, ...] = ()
    is_filler: bool = False
    # The rest is about floating-point and vector registers, which go by their numbers.
    vector_bits: int = 0  # 0 unless it computes on several lanes
    element_bits: int = 0  # 0 unless it computes in floating point
    flops: int = 0
    sources: tuple[int, ...] = ()
    results: tuple[int, ...] = ()
    passed_on: tuple[int, ...] = ()  # the sources that it only copies, adds to, or compares with
    divisor: int | None = None
    is_old_encoding: bool = False  # SSE, where AVX would do the same in fewer instructions


class Instruction(NamedTuple):
    address: int
    size: int
    text: str


@dataclass(frozen=True)
class InstructionSet:
    capstone_names: tuple[str, str]  # of its architecture and its mode
    # Both take an instruction's text. Only jumps and calls need `flow`, which is much cheaper.
    flow: Callable[[str], tuple[Flow, int | None]]
    meaning: Callable[[str, bool], Meaning]  # also whether the function has a frame pointer
    sets_frame_pointer: str
    # Registers that optimized code takes before it keeps a variable on the stack.
    spare_registers: str
    frame_variable: str  # as `spare_registers`, a pattern for an instruction's text
