"""The units of .debug_info and the trees of entries in them, read only where they are asked for."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property

from taucmd.binary.abbreviations import Abbreviation, Abbreviations
from taucmd.binary.codes import At, Form
from taucmd.binary.cursor import Bytes, Cursor, Damaged, string_at
from taucmd.binary.forms import LEB128_FORMS, Encoding, Value, fixed_sizes, read_value

_TYPE_UNITS, _UNITS_WITH_ID = (2, 6), (4, 5)
_STRING_INDEXES = {Form.STRX, Form.STRX1, Form.STRX2, Form.STRX3, Form.STRX4, Form.GNU_STR_INDEX}
_ADDRESS_INDEXES = {
    *(Form.ADDRX, Form.ADDRX1, Form.ADDRX2, Form.ADDRX3, Form.ADDRX4, Form.GNU_ADDR_INDEX)
}
_UNIT_REFERENCES = {Form.REF1, Form.REF2, Form.REF4, Form.REF8, Form.REF_UDATA}
_SHARED_REFERENCES = {Form.GNU_REF_ALT, Form.REF_SUP4, Form.REF_SUP8}
_LONGEST_CHAIN = 16


class SharedFileMissing(Exception):
    """A value is in the file that dwz made of what several programs share, and we lack it."""


class Dwarf:
    """The debug sections of one file."""

    def __init__(
        self,
        section: Callable[[str], Bytes],
        find_shared: "Callable[[], Dwarf | None] | None" = None,
    ) -> None:
        self.section = section  # by a name such as "info"
        self._find_shared = find_shared
        self._units: dict[int, Unit] = {}
        self._starts = [0]  # of the units passed so far, and of the one after them

    @cached_property
    def _shared(self) -> "Dwarf | None":
        return self._find_shared() if self._find_shared else None

    def shared(self) -> "Dwarf":
        if self._shared is None:
            raise SharedFileMissing
        return self._shared

    def unit(self, offset: int) -> "Unit":
        if offset not in self._units:
            self._units[offset] = Unit(self, offset)
        return self._units[offset]

    def unit_offsets(self) -> list[int]:
        self._pass_units(len(self.section("info")) - 1)
        return self._starts[:-1]

    def entry(self, offset: int) -> "Entry":
        self._pass_units(offset)
        start = self._starts[bisect_right(self._starts, offset) - 1]
        return self.unit(start).entry(offset - start)

    def _pass_units(self, offset: int) -> None:
        while self._starts[-1] <= offset:
            end, _ = Cursor(self.section("info"), self._starts[-1]).extent()
            self._starts.append(end)


class Unit:
    """What one compilation left. The offsets of its entries count from the start of its header."""

    def __init__(self, dwarf: Dwarf, offset: int) -> None:
        self.dwarf = dwarf
        # For a unit in a .dwo or .dwp file: its part in the program, with its lines and addresses.
        self.skeleton: Unit | None = None
        info = dwarf.section("info")
        cursor = Cursor(info, offset)
        end, offset_size = cursor.extent()
        self.data = info[offset:end]
        version, kind = cursor.fixed(2), 0
        if version == 5:
            kind, address_size, layouts = cursor.byte(), cursor.byte(), cursor.fixed(offset_size)
        elif 2 <= version <= 4:
            layouts, address_size = cursor.fixed(offset_size), cursor.byte()
        else:
            raise Damaged(f"unknown DWARF version {version}")
        if address_size not in (4, 8):
            raise Damaged(f"addresses of {address_size} bytes")
        self._id = cursor.fixed(8) if kind in _UNITS_WITH_ID else None
        if kind in _TYPE_UNITS:
            cursor.take(8 + offset_size)
        self.encoding = Encoding(version, address_size, offset_size)
        self._sizes = fixed_sizes(self.encoding)
        self._abbreviations = Abbreviations(dwarf.section("abbrev"), layouts, self._sizes)
        self._entries: dict[int, Entry] = {}
        self._children: dict[int, list[int]] = {}
        self.root = self.entry(cursor.at - offset)

    @property
    def split_id(self) -> int | None:
        """What a skeleton and its split unit have in common."""
        return self.root.number(At.GNU_DWO_ID) if self._id is None else self._id

    def entry(self, offset: int) -> "Entry":
        if offset not in self._entries:
            self._entries[offset] = self._read_entry(offset)
        return self._entries[offset]

    def _read_entry(self, offset: int) -> "Entry":
        data, sizes, values = self.data, self._sizes, {}
        cursor = Cursor(data, offset)
        layout = self._abbreviations[cursor.unsigned()]
        for name, form, constant in layout.attributes:
            if size := sizes.get(form):  # Most are of this kind, so they cost no call of ours.
                start = cursor.at
                cursor.at = start + size
                values[name] = (form, int.from_bytes(data[start : cursor.at], "little"))
            elif form == Form.IMPLICIT_CONST:
                values[name] = (form, constant)
            else:
                values[name] = read_value(cursor, form, sizes)
        if cursor.at > len(data):
            raise Damaged("an entry runs past the end of its unit")
        return Entry(self, offset, layout.tag, values)

    def layout_at(self, offset: int) -> Abbreviation:
        code = self.data[offset]
        return self._abbreviations[code if code < 0x80 else Cursor(self.data, offset).unsigned()]

    def children_of(self, offset: int) -> list[int]:
        if offset not in self._children:
            layout, at = self._pass_entry(offset)
            found = []
            while layout and layout.has_children and at < len(self.data) and self.data[at]:
                found.append(at)
                at = self._pass_tree(at)
            self._children[offset] = found
        return self._children[offset]

    def every_layout(self) -> Iterator[tuple[int, Abbreviation]]:
        """The offset and the layout of each entry, at any depth."""
        at = self.root.offset
        while at < len(self.data):
            layout, after = self._pass_entry(at)
            if layout:
                yield at, layout
            at = after

    def _pass_entry(self, at: int) -> tuple[Abbreviation | None, int]:
        """An entry's layout and its end. Most of the time spent on a large unit is spent here."""
        data = self.data
        code = data[at]
        if code == 0:  # the end of a list of children
            return None, at + 1
        if code < 0x80:
            at += 1
        elif data[at + 1] < 0x80:
            code, at = code & 0x7F | data[at + 1] << 7, at + 2
        else:
            cursor = Cursor(data, at)
            code, at = cursor.unsigned(), cursor.at
        layout = self._abbreviations[code]
        for size, form in layout.steps:
            at += size
            if form in LEB128_FORMS:
                while data[at] & 0x80:
                    at += 1
                at += 1
            elif form == Form.EXPRLOC and data[at] < 0x80:
                at += 1 + data[at]
            else:
                cursor = Cursor(data, at)
                read_value(cursor, form, self._sizes)
                at = cursor.at
        return layout, at + layout.tail

    def _pass_tree(self, at: int) -> int:
        """The end of an entry and of all below it."""
        depth = 0
        while True:
            layout, at = self._pass_entry(at)
            if layout is None:
                depth -= 1
            elif layout.sibling_size:
                sibling = int.from_bytes(self.data[at - layout.sibling_size : at], "little")
                if sibling < at:
                    raise Damaged("a sibling comes before its entry")
                at = sibling
            elif layout.has_children:
                depth += 1
            if depth <= 0 or at >= len(self.data):
                return at

    def string(self, value: Value, data: Bytes) -> str:
        """`data` is what the value was read from."""
        form, number = value
        if form == Form.STRING:
            return string_at(data, number)
        if form == Form.STRP:
            return string_at(self.dwarf.section("str"), number)
        if form == Form.LINE_STRP:
            return string_at(self.dwarf.section("line_str"), number)
        if form in (Form.GNU_STRP_ALT, Form.STRP_SUP):
            return string_at(self.dwarf.shared().section("str"), number)
        if form not in _STRING_INDEXES:
            raise Damaged(f"form {form:#x} is no string")
        size = self.encoding.offset_size
        header_size = 2 * size if self.encoding.version == 5 else 0
        base = self.root.number(At.STR_OFFSETS_BASE) or header_size
        offset = Cursor(self.dwarf.section("str_offsets"), base + number * size).fixed(size)
        return string_at(self.dwarf.section("str"), offset)

    def indexed_address(self, index: int) -> int:
        unit, size = self.skeleton or self, self.encoding.address_size
        base = unit.root.number(At.ADDR_BASE) or unit.root.number(At.GNU_ADDR_BASE) or 0
        return Cursor(unit.dwarf.section("addr"), base + index * size).fixed(size)


class Entry:
    """A function, a type, a scope or the like: what the standard calls a DIE."""

    __slots__ = ("_chain", "offset", "tag", "unit", "values")

    def __init__(self, unit: Unit, offset: int, tag: int, values: dict[int, Value]) -> None:
        self.unit, self.offset, self.tag, self.values = unit, offset, tag, values
        self._chain: list[Entry] = []

    def number(self, name: int) -> int | None:
        return self.values[name][1] if name in self.values else None

    def string(self, name: int) -> str:
        return self.unit.string(self.values[name], self.unit.data) if name in self.values else ""

    def address(self, name: int) -> int | None:
        """None too if the value is of another kind."""
        form, number = self.values.get(name, (0, 0))
        if form in _ADDRESS_INDEXES:
            return self.unit.indexed_address(number)
        return number if form == Form.ADDR else None

    def reference(self, name: int) -> "Entry | None":
        form, offset = self.values.get(name, (0, 0))
        if form in _UNIT_REFERENCES:
            return self.unit.entry(offset)
        if form == Form.REF_ADDR:
            return self.unit.dwarf.entry(offset)
        if form in _SHARED_REFERENCES:
            return self.unit.dwarf.shared().entry(offset)
        return None

    def children(self, *tags: int) -> list["Entry"]:
        unit = self.unit
        offsets = unit.children_of(self.offset)
        return [unit.entry(offset) for offset in offsets if unit.layout_at(offset).tag in tags]

    def parent(self) -> "Entry | None":
        """None at the top of a unit."""
        above = self.unit.root.offset
        while above != self.offset:
            offsets = self.unit.children_of(above)
            position = bisect_right(offsets, self.offset)
            if position == 0:
                raise Damaged("an entry is not in its unit's tree")
            if offsets[position - 1] == self.offset:
                break
            above = offsets[position - 1]
        return None if above == self.unit.root.offset else self.unit.entry(above)

    def chain(self) -> list["Entry"]:
        """This entry and those that it completes: a copy of a function's code refers to the
        function's definition, and that to its declaration."""
        if self._chain:
            return self._chain
        chain = [self]
        while next_one := (
            chain[-1].reference(At.ABSTRACT_ORIGIN) or chain[-1].reference(At.SPECIFICATION)
        ):
            if next_one in chain or len(chain) > _LONGEST_CHAIN:
                break
            chain.append(next_one)
        self._chain = chain
        return chain

    def having(self, name: int) -> "Entry":
        """The first of the chain that has an attribute, or else this entry."""
        if name in self.values:
            return self
        return next((entry for entry in self.chain() if name in entry.values), self)

    @property
    def name(self) -> str:
        return self.having(At.NAME).string(At.NAME)

    @property
    def linkage_name(self) -> str:
        for entry in self.chain():
            if found := entry.string(At.LINKAGE_NAME) or entry.string(At.MIPS_LINKAGE_NAME):
                return found
        return ""
