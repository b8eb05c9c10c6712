"""The addresses that a unit, a function or an inlined call covers."""

import struct
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Generic, TypeVar

from taucmd.binary.codes import At, Form
from taucmd.binary.cursor import Bytes, Cursor, Damaged
from taucmd.binary.units import Entry, Unit

T = TypeVar("T")
Range = tuple[int, int]  # the first address, and the one after the last

# The kinds of entry in a range list of DWARF 5.
_BASE_ADDRESSX, _STARTX_ENDX, _STARTX_LENGTH, _OFFSET_PAIR = 1, 2, 3, 4
_BASE_ADDRESS, _START_END, _START_LENGTH = 5, 6, 7
# In .debug_aranges, by the size of an offset and of an address.
_ARANGES_HEADERS = {4: struct.Struct("<2xIBx"), 8: struct.Struct("<2xQBx")}
_ADDRESS_PAIRS = {4: struct.Struct("<II"), 8: struct.Struct("<QQ")}


class RangeMap(Generic[T]):
    """Finds the items whose range holds an address. Ranges may overlap."""

    def __init__(self, items: Iterable[tuple[Range, T]]) -> None:
        self._items = list(items)
        self._order = sorted(range(len(self._items)), key=lambda index: self._items[index][0])
        self._starts = [self._items[index][0][0] for index in self._order]
        self._ends = [self._items[index][0][1] for index in self._order]
        self._reach = list(accumulate(self._ends, max))

    def at(self, address: int) -> list[T]:
        """In the order in which they were given."""
        found = []
        position = bisect_right(self._starts, address) - 1
        while position >= 0 and self._reach[position] > address:
            if self._ends[position] > address:
                found.append(self._order[position])
            position -= 1
        return [self._items[index][1] for index in sorted(found)]


def ranges_of(entry: Entry) -> list[Range]:
    """A function's first range starts at its entry point."""
    if At.RANGES in entry.values:
        listed = _list(entry) if entry.unit.encoding.version == 5 else _old_list(entry)
        return [(start, end) for start, end in listed if start < end]
    start, length = entry.address(At.LOW_PC), entry.number(At.HIGH_PC)
    if start is None or length is None:
        return []
    end = entry.address(At.HIGH_PC)
    return [(start, start + length if end is None else end)]


def unit_ranges(aranges: Bytes) -> Iterator[tuple[Range, int]]:
    """The ranges in .debug_aranges, each with the offset of its unit."""
    cursor = Cursor(aranges)
    while cursor.at < len(aranges):
        header = cursor.at
        end, offset_size = cursor.extent()
        unit, size = _ARANGES_HEADERS[offset_size].unpack_from(aranges, cursor.at)
        cursor.at += _ARANGES_HEADERS[offset_size].size
        cursor.at += (header - cursor.at) % (2 * size)  # padding
        for start, length in _ADDRESS_PAIRS[size].iter_unpack(aranges[cursor.at : end]):
            if length:
                yield (start, start + length), unit
        cursor.at = end


def _base_address(unit: Unit) -> int:
    return (unit.skeleton or unit).root.address(At.LOW_PC) or 0


def _old_list(entry: Entry) -> Iterator[Range]:
    unit = entry.unit
    _, offset = entry.values[At.RANGES]
    if unit.skeleton:
        offset += unit.skeleton.root.number(At.GNU_RANGES_BASE) or 0
    cursor = Cursor((unit.skeleton or unit).dwarf.section("ranges"), offset)
    base, size = _base_address(unit), unit.encoding.address_size
    sets_base = (1 << 8 * size) - 1
    while (pair := (cursor.fixed(size), cursor.fixed(size))) != (0, 0):
        if pair[0] == sets_base:
            base = pair[1]
        else:
            yield base + pair[0], base + pair[1]


def _start_of_list(entry: Entry) -> Cursor:
    unit = entry.unit
    section, size = unit.dwarf.section("rnglists"), unit.encoding.offset_size
    form, number = entry.values[At.RANGES]
    if form != Form.RNGLISTX:
        return Cursor(section, number)
    header_size = 12 if size == 4 else 20
    table = unit.root.number(At.RNGLISTS_BASE) or header_size
    return Cursor(section, table + Cursor(section, table + number * size).fixed(size))


def _list(entry: Entry) -> Iterator[Range]:
    unit, cursor = entry.unit, _start_of_list(entry)
    base, size = _base_address(unit), unit.encoding.address_size
    discarded = False  # The linker sets the base of code that it discards to 0.

    def address(is_indexed: bool) -> int:
        return unit.indexed_address(cursor.unsigned()) if is_indexed else cursor.fixed(size)

    while kind := cursor.byte():
        if kind == _OFFSET_PAIR:
            start, end = base + cursor.unsigned(), base + cursor.unsigned()
            if not discarded:
                yield start, end
        elif kind in (_BASE_ADDRESS, _BASE_ADDRESSX):
            base = address(kind == _BASE_ADDRESSX)
            discarded = base == 0
        elif kind in (_START_END, _STARTX_ENDX):
            yield address(kind == _STARTX_ENDX), address(kind == _STARTX_ENDX)
        elif kind in (_START_LENGTH, _STARTX_LENGTH):
            start = address(kind == _STARTX_LENGTH)
            yield start, start + cursor.unsigned()
        else:
            raise Damaged(f"unknown kind of range {kind}")
