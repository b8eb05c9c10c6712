"""A unit's table in .debug_line: its source files, and the line that each address came from."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from taucmd.binary.codes import At
from taucmd.binary.cursor import Bytes, Cursor, Damaged
from taucmd.binary.forms import Encoding, fixed_sizes, read_value
from taucmd.binary.ranges import RangeMap
from taucmd.binary.units import Unit

_EXTENDED, _COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE = 0, 1, 2, 3, 4
_SET_COLUMN, _NEGATE_STATEMENT, _CONST_ADD_PC, _FIXED_ADVANCE_PC = 5, 6, 8, 9
_END_SEQUENCE, _SET_ADDRESS = 1, 2
_PATH, _DIRECTORY_INDEX = 1, 2
_NO_FILES = ("<artificial>", "<built-in>")


class Location(NamedTuple):
    file: str = ""
    line: int = 0

    @staticmethod
    def checked(file: str, line: int) -> "Location":
        """A line means nothing without its file, and a damaged one may not fit a stored trial."""
        return Location(file, line if file and 0 <= line < 1 << 31 else 0)


class _Sequence(NamedTuple):
    """The rows for one stretch of code, by rising address."""

    addresses: list[int]
    places: list[tuple[int, int]]  # a file's number and a line
    statements: set[int]  # the rows at which a statement starts
    end: int


class LineTable:
    def __init__(self, unit: Unit, is_code: Callable[[int], bool]) -> None:
        self._unit, self._is_code = unit, is_code
        self._files: list[tuple[str, int]] = []  # a name, and its folder's number
        self._folders: list[str] = []
        self._paths: dict[int, str] = {}
        self._program: Bytes = b""
        if (offset := unit.root.number(At.STMT_LIST)) is not None:
            self._read_header(Cursor(unit.dwarf.section("line"), offset))

    def file(self, number: int | None) -> str:
        if number is None or not 0 <= number < len(self._files):
            return ""
        if number not in self._paths:
            name, folder = self._files[number]
            is_file = name and os.path.basename(name) not in _NO_FILES
            path = os.path.join(self._folders[0], self._folders[folder] if folder else "", name)
            self._paths[number] = os.path.normpath(path) if is_file else ""
        return self._paths[number]

    def at(self, address: int) -> Location:
        for sequence in self._by_address.at(address):
            return self._location(sequence, bisect_right(sequence.addresses, address) - 1)
        return Location()

    def at_entry(self, address: int) -> Location:
        """Of the rows for a function's first address, the first is for its heading. The later ones
        are for statements that took no code."""
        for sequence in self._by_address.at(address):
            row = bisect_left(sequence.addresses, address)
            if sequence.addresses[row : row + 1] == [address]:
                return self._location(sequence, self._first_own_row(sequence, row))
        return self.at(address)

    def _first_own_row(self, sequence: _Sequence, row: int) -> int:
        """gcc can end a function with a row that has no code, so it is at the next one's address."""
        last = bisect_right(sequence.addresses, sequence.addresses[row]) - 1
        return next((r for r in range(row, last + 1) if r in sequence.statements), row)

    def addresses_of(self, location: Location) -> Iterator[int]:
        for sequence in self._sequences:
            for address, (file, line) in zip(sequence.addresses, sequence.places, strict=True):
                if line == location.line and self.file(file) == location.file:
                    yield address

    def _location(self, sequence: _Sequence, row: int) -> Location:
        number, line = sequence.places[row]
        return Location.checked(self.file(number), line)

    def _read_header(self, cursor: Cursor) -> None:
        end, offset_size = cursor.extent()
        version = cursor.fixed(2)
        if not 2 <= version <= 5:
            raise Damaged(f"unknown version {version} of a line table")
        if version == 5:
            cursor.take(2)  # the sizes of an address and of a segment
        header_size = cursor.fixed(offset_size)
        self._program = cursor.data[cursor.at + header_size : end]
        self._instruction_size = cursor.byte()
        if version >= 4:
            cursor.byte()  # operations in an instruction, for VLIW machines
        self._starts_as_statement = bool(cursor.byte())
        self._line_base = int.from_bytes(cursor.take(1), "little", signed=True)
        self._line_range = cursor.byte()
        self._first_special = cursor.byte()
        self._operand_counts = [0, *cursor.take(max(0, self._first_special - 1))]
        if version == 5:
            sizes = fixed_sizes(Encoding(version, self._unit.encoding.address_size, offset_size))
            self._folders = [name for name, _ in self._read_paths(cursor, sizes)]
            self._files = self._read_paths(cursor, sizes)
            if not os.path.isabs(self._folders[0]):
                self._folders[0] = self._unit.root.string(At.COMP_DIR) or self._folders[0]
        else:
            self._read_old_paths(cursor)

    def _read_paths(self, cursor: Cursor, sizes: dict[int, int]) -> list[tuple[str, int]]:
        columns = [(cursor.unsigned(), cursor.unsigned()) for _ in range(cursor.byte())]
        count = cursor.unsigned()
        if count > len(cursor.data) - cursor.at:
            raise Damaged("a line table has more files than bytes")
        paths = []
        for _ in range(count):
            values = {column: read_value(cursor, form, sizes) for column, form in columns}
            _, folder = values.get(_DIRECTORY_INDEX, (0, 0))
            paths.append((self._unit.string(values[_PATH], cursor.data), folder))
        return paths

    def _read_old_paths(self, cursor: Cursor) -> None:
        self._folders = [self._unit.root.string(At.COMP_DIR), *iter(cursor.string, "")]
        self._files = [("", 0)]  # They are numbered from 1.
        while name := cursor.string():
            folder, _time, _size = cursor.unsigned(), cursor.unsigned(), cursor.unsigned()
            self._files.append((name, folder))

    @cached_property
    def _by_address(self) -> RangeMap[_Sequence]:
        return RangeMap(((each.addresses[0], each.end), each) for each in self._sequences)

    @cached_property
    def _sequences(self) -> list[_Sequence]:
        cursor = Cursor(bytes(self._program))
        found = []
        while cursor.at < len(cursor.data):
            sequence = self._read_sequence(cursor)
            if sequence.addresses and self._is_code(sequence.addresses[0]):
                found.append(sequence)
        return found

    def _read_sequence(self, cursor: Cursor) -> _Sequence:
        """Runs the table's program, as the standard's state machine does, to a sequence's end."""
        addresses: list[int] = []
        places: list[tuple[int, int]] = []
        statements: set[int] = set()
        address, file, line, is_statement = 0, 1, 1, self._starts_as_statement
        first_special, line_range, step = self._first_special, self._line_range, self._instruction_size
        while cursor.at < len(cursor.data):
            opcode = cursor.byte()
            if opcode >= first_special or opcode == _COPY:
                if opcode >= first_special:
                    address += (opcode - first_special) // line_range * step
                    line += self._line_base + (opcode - first_special) % line_range
                if is_statement:
                    statements.add(len(addresses))
                addresses.append(address)
                places.append((file, line))
            elif opcode == _SET_COLUMN:
                cursor.unsigned()
            elif opcode == _NEGATE_STATEMENT:
                is_statement = not is_statement
            elif opcode == _ADVANCE_LINE:
                line += cursor.signed()
            elif opcode == _SET_FILE:
                file = cursor.unsigned()
            elif opcode == _ADVANCE_PC:
                address += cursor.unsigned() * step
            elif opcode == _CONST_ADD_PC:
                address += (255 - first_special) // line_range * step
            elif opcode == _FIXED_ADVANCE_PC:
                address += cursor.fixed(2)
            elif opcode == _EXTENDED:
                operation = cursor.take(cursor.unsigned())
                if operation[0] == _END_SEQUENCE:
                    break
                if operation[0] == _SET_ADDRESS:
                    address = int.from_bytes(operation[1:], "little")
            else:
                for _ in range(self._operand_counts[opcode]):
                    cursor.unsigned()
        return _Sequence(addresses, places, statements, address)
