"""From an address to the entries of the function and of the inlined calls that hold it."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from taucmd.binary.codes import At, Tag
from taucmd.binary.cursor import DAMAGE
from taucmd.binary.debug_files import DebugFiles
from taucmd.binary.lines import LineTable, Location
from taucmd.binary.ranges import Range, RangeMap, ranges_of, unit_ranges
from taucmd.binary.units import Entry, Unit

BLOCKS = (Tag.LEXICAL_BLOCK, Tag.TRY_BLOCK, Tag.CATCH_BLOCK)
CLASSES = (Tag.CLASS_TYPE, Tag.STRUCTURE_TYPE, Tag.UNION_TYPE)


class Scope(NamedTuple):
    entry: Entry  # of a function's code, or of an inlined call
    location: Location  # within it: of the address, or of the next inlined call


def definition_of(entry: Entry) -> Entry:
    """What all copies of a function's code have in common."""
    chain = entry.chain()
    return next((each for each in chain if At.ABSTRACT_ORIGIN not in each.values), chain[-1])


class CodeUnit:
    """A unit that has code, and the functions in it."""

    def __init__(self, unit: Unit, lines: LineTable, is_code: Callable[[int], bool]) -> None:
        self.unit, self.lines, self._is_code = unit, lines, is_code
        self._calls_in = cache(self._read_calls_in)

    def scopes_at(self, address: int) -> list[Scope]:
        """Outermost first. Empty if no function's entry covers the address."""
        entries = (self._outer_by_address.at(address) or self._all_by_address.at(address))[-1:]
        while entries and (calls := self._calls_in(entries[-1]).at(address)):
            entries.append(calls[-1])
        locations = [*map(self._called_from, entries[1:]), self.lines.at(address)]
        return [Scope(*pair) for pair in zip(entries, locations, strict=False)]

    def entry_point(self, function: Entry) -> int | None:
        return next((start for start, _ in ranges_of(function) if self._is_code(start)), None)

    def copy_of(self, definition: Entry) -> Entry | None:
        """The code of a function where it is not inlined, if it has any."""
        return self._copies.get(definition)

    @cached_property
    def _copies(self) -> dict[Entry, Entry]:
        functions = (each for each in self.outer_functions if self.entry_point(each) is not None)
        return {definition_of(function): function for function in functions}

    def _called_from(self, call: Entry) -> Location:
        file = self.lines.file(call.number(At.CALL_FILE))
        return Location.checked(file, call.number(At.CALL_LINE) or 0)

    @cached_property
    def outer_functions(self) -> list[Entry]:
        """Nearly all functions are outside any type or other function, so those are passed over."""
        unit, found = self.unit, []
        containers = [unit.root.offset]
        while containers:
            for offset in unit.children_of(containers.pop()):
                layout = unit.layout_at(offset)
                if layout.tag == Tag.SUBPROGRAM and layout.has_code:
                    found.append(unit.entry(offset))
                elif layout.tag in (Tag.NAMESPACE, Tag.MODULE):
                    containers.append(offset)
        return found

    @cached_property
    def _outer_by_address(self) -> RangeMap[Entry]:
        return self._by_address(self.outer_functions)

    @cached_property
    def _all_by_address(self) -> RangeMap[Entry]:
        """With gcc's OpenMP bodies and lambdas, and Fortran's internal procedures."""
        return self._by_address(
            self.unit.entry(offset)
            for offset, layout in self.unit.every_layout()
            if layout.has_code and layout.tag == Tag.SUBPROGRAM
        )

    def _read_calls_in(self, entry: Entry) -> RangeMap[Entry]:
        return self._by_address(_inlined_calls(entry))

    def _by_address(self, entries: Iterable[Entry]) -> RangeMap[Entry]:
        return RangeMap(
            (extent, entry)
            for entry in entries
            for extent in ranges_of(entry)
            if self._is_code(extent[0])
        )


def _inlined_calls(entry: Entry) -> Iterator[Entry]:
    for child in entry.children(Tag.INLINED_SUBROUTINE, *BLOCKS):
        if child.tag == Tag.INLINED_SUBROUTINE:
            yield child
        else:
            yield from _inlined_calls(child)


class DebugInfo:
    """All of a program's units."""

    def __init__(self, files: DebugFiles, is_code: Callable[[int], bool]) -> None:
        self._files, self._is_code = files, is_code
        self._code_unit = cache(self._read_code_unit)
        self._lines = cache(lambda unit: LineTable(unit, is_code))
        self.has_damaged_units = False

    def unit_at(self, address: int) -> CodeUnit | None:
        offsets = self._indexed.at(address) or self._unindexed.at(address)
        return self._code_unit(offsets[0]) if offsets else None

    def declared_at(self, function: Entry) -> Location:
        """Where a function's definition starts. A file's number only holds in its own unit."""
        holder = function.having(At.DECL_FILE)
        if At.DECL_FILE not in holder.values:
            # gcc gives no place for a lambda or an implicit constructor, but does for its class.
            parent = function.chain()[-1].parent()
            if parent is None or parent.tag not in CLASSES:
                return Location()
            function = holder = parent
        lines = self._lines(holder.unit.skeleton or holder.unit)
        line = function.having(At.DECL_LINE).number(At.DECL_LINE) or 0
        return Location.checked(lines.file(holder.number(At.DECL_FILE)), line)

    def _read_code_unit(self, offset: int) -> CodeUnit:
        unit = self._files.dwarf.unit(offset)
        return CodeUnit(self._files.full_unit(unit), self._lines(unit), self._is_code)

    @cached_property
    def _index(self) -> list[tuple[Range, int]]:
        with contextlib.suppress(*DAMAGE):  # The units themselves say the same.
            return list(unit_ranges(self._files.dwarf.section("aranges")))
        return []

    @cached_property
    def _indexed(self) -> RangeMap[int]:
        return RangeMap(item for item in self._index if self._is_code(item[0][0]))

    @cached_property
    def _unindexed(self) -> RangeMap[int]:
        """clang writes no .debug_aranges, so a program can have it for some units or for none."""
        dwarf, indexed = self._files.dwarf, {offset for _, offset in self._index}
        found: list[tuple[Range, int]] = []
        try:
            offsets = [offset for offset in dwarf.unit_offsets() if offset not in indexed]
        except DAMAGE:
            offsets, self.has_damaged_units = [], True
        for offset in offsets:
            try:
                found += ((extent, offset) for extent in ranges_of(dwarf.unit(offset).root))
            except DAMAGE:
                self.has_damaged_units = True
        return RangeMap(item for item in found if self._is_code(item[0][0]))
