"""Where calls lead, read from the machine code of x86-64 and aarch64."""

import re
import struct
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from taucmd.binary.cursor import string_at
from taucmd.binary.elf import AARCH64, X86_64, Elf
from taucmd.binary.symbol_table import SYMBOL, SymbolTable

_RELOCATION = np.dtype([("slot", "<u8"), ("type", "<u4"), ("symbol", "<u4"), ("addend", "<i8")])
_PLT_SECTIONS = (".plt", ".plt.sec", ".plt.got")
_PLT_ENTRY_SIZE = 16
# An optional endbr64, an optional bnd prefix, and then: jmp *OFFSET(%rip)
_X86_JUMP = re.compile(rb"(?:\xf3\x0f\x1e\xfa)?\xf2?\xff\x25(....)", re.DOTALL)
_X86_CALL = 0xE8
_ARM_BL = 0b100101


def _signed(value: int, bits: int) -> int:
    value &= (1 << bits) - 1
    return value - (1 << bits) if value >> (bits - 1) else value


def call_target(elf: Elf, address: int) -> int | None:
    """Where the direct call leads whose last byte is at an address, if one seems to be there."""
    if elf.machine == X86_64:
        code = elf.code_at(address - 4, 5)
        if len(code) == 5 and code[0] == _X86_CALL:
            return address + 1 + int.from_bytes(code[1:], "little", signed=True)
    elif elf.machine == AARCH64 and address % 4 == 3:
        instruction = int.from_bytes(elf.code_at(address - 3, 4), "little")
        if instruction >> 26 == _ARM_BL:
            return address - 3 + 4 * _signed(instruction, 26)
    return None


class LinkageTable:
    """The PLT: a stub for each function of another library, which jumps through a slot."""

    def __init__(self, elf: Elf, symbols: SymbolTable) -> None:
        self._elf, self._symbols = elf, symbols
        self._sections = [elf.by_name[name] for name in _PLT_SECTIONS if name in elf.by_name]

    def holds(self, address: int) -> bool:
        return any(section.holds(address) for section in self._sections)

    def symbol_at(self, address: int) -> str:
        """The function that the stub at an address leads to, or nothing."""
        section = next(section for section in self._sections if section.holds(address))
        size = 8 if section.entry_size == 8 else _PLT_ENTRY_SIZE
        slot = self._slot_of(address - (address - section.address) % size)
        if slot is None:
            return ""
        for _, _, index, addend in self._relocations[self._relocations["slot"] == slot].tolist():
            if index:
                name = np.frombuffer(self._elf.content(".dynsym"), SYMBOL)["name"][index]
                return string_at(self._elf.content(".dynstr"), int(name))
            for symbol in self._symbols.around(addend):  # An ifunc is known by its resolver.
                return symbol.name
        return ""

    def _slot_of(self, stub: int) -> int | None:
        code = self._elf.code_at(stub, _PLT_ENTRY_SIZE)
        if self._elf.machine == X86_64 and (jump := _X86_JUMP.match(code)):
            return stub + jump.end() + int.from_bytes(jump[1], "little", signed=True)
        if self._elf.machine == AARCH64:
            adrp, ldr = struct.unpack_from("<II", code)
            if adrp & 0x9F00001F == 0x90000010 and ldr & 0xFFC003FF == 0xF9400211:
                pages = _signed((adrp >> 5) << 2 | (adrp >> 29) & 3, 21)
                return (((stub >> 12) + pages) << 12) + 8 * int((ldr >> 10) & 0xFFF)
        return None

    @cached_property
    def _relocations(self) -> NDArray[np.void]:
        tables = (self._elf.content(name) for name in (".rela.plt", ".rela.dyn"))
        return np.frombuffer(b"".join(tables), _RELOCATION)
