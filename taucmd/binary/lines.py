"""A unit's table in .debug_line: its source files, and the line that each address came from."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from operator import itemgetter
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


# An address, a file's number, a line, and whether a statement starts there.
_Row = tuple[int, int, int, bool]
_address_of = itemgetter(0)


class _Sequence(NamedTuple):
    """The rows for one stretch of code, by rising address."""

    rows: list[_Row]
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
        for rows, _ in self._by_address.at(address):
            return self._location(rows[bisect_right(rows, address, key=_address_of) - 1])
        return Location()

    def at_entry(self, address: int) -> Location:
        """A function's first address can have many rows. The first statement is its heading. Rows
        before it end the previous function, and later ones are for statements without code."""
        for rows, _ in self._by_address.at(address):
            first = bisect_left(rows, address, key=_address_of)
            for row in rows[first : bisect_right(rows, address, key=_address_of)]:
                _, _, _, is_statement = row
                if is_statement:
                    return self._location(row)
        return self.at(address)

    def addresses_of(self, location: Location) -> Iterator[int]:
        for rows, _ in self._sequences:
            for address, file, line, _ in rows:
                if line == location.line and self.file(file) == location.file:
                    yield address

    def _location(self, row: _Row) -> Location:
        _, file, line, _ = row
        return Location.checked(self.file(file), line)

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
        return RangeMap(((_address_of(each.rows[0]), each.end), each) for each in self._sequences)

    @cached_property
    def _sequences(self) -> list[_Sequence]:
        program = iter(bytes(self._program))
        found = []
        while self._program and (sequence := self._read_sequence(program)):
            if sequence.rows and self._is_code(_address_of(sequence.rows[0])):
                found.append(sequence)
        return found

    @cached_property
    def _special_opcodes(self) -> list[tuple[int, int] | None]:
        """By opcode: how far it moves the address and the line, if it is one that adds a row."""
        moves: list[tuple[int, int] | None] = [None] * 256
        moves[_COPY] = (0, 0)
        for opcode in range(self._first_special, 256):
            instructions, lines = divmod(opcode - self._first_special, self._line_range)
            moves[opcode] = (instructions * self._instruction_size, self._line_base + lines)
        return moves

    def _read_sequence(self, program: Iterator[int]) -> _Sequence | None:
        """Runs the standard's state machine to the end of a sequence. This loop is most of the
        time that names take, so it reads from an iterator, which is faster than a Cursor."""
        rows: list[_Row] = []
        address, file, line, is_statement = 0, 1, 1, self._starts_as_statement
        moves = self._special_opcodes
        for opcode in program:
            if move := moves[opcode]:
                address += move[0]
                line += move[1]
                rows.append((address, file, line, is_statement))
            elif opcode == _SET_COLUMN:
                while next(program, 0) & 0x80:
                    pass
            elif opcode == _NEGATE_STATEMENT:
                is_statement = not is_statement
            elif opcode == _ADVANCE_LINE:
                line += _number(program, is_signed=True)
            elif opcode == _SET_FILE:
                file = _number(program)
            elif opcode == _ADVANCE_PC:
                address += _number(program) * self._instruction_size
            elif opcode == _CONST_ADD_PC:
                address += (255 - self._first_special) // self._line_range * self._instruction_size
            elif opcode == _FIXED_ADVANCE_PC:
                address += int.from_bytes(bytes(islice(program, 2)), "little")
            elif opcode == _EXTENDED:
                operation = bytes(islice(program, _number(program)))
                if operation[0] == _END_SEQUENCE:
                    return _Sequence(rows, address)
                if operation[0] == _SET_ADDRESS:
                    address = int.from_bytes(operation[1:], "little")
            else:
                for _ in range(self._operand_counts[opcode]):
                    _number(program)
        return None


def _number(program: Iterator[int], is_signed: bool = False) -> int:
    """A LEB128 number."""
    value = shift = 0
    for byte in program:
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value - (1 << shift) if is_signed and byte & 0x40 else value
        if shift > 64:
            break
    raise Damaged("a number in a line table has no end")
