"""Finding debug information that is kept outside a program: where gdb would look for it."""

import contextlib
import os
import struct
import zlib
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property

from taucmd.binary.codes import At
from taucmd.binary.cursor import DAMAGE, Bytes, Cursor
from taucmd.binary.elf import Elf, open_if_elf
from taucmd.binary.units import Dwarf, Unit

DEBUG_ROOT = "/usr/lib/debug"

# The sections in the index of a .dwp file, by the version of the index.
_PACKAGE_COLUMNS = {
    2: {1: "info", 3: "abbrev", 6: "str_offsets"},
    5: {1: "info", 3: "abbrev", 6: "str_offsets", 8: "rnglists"},
}


class Kind(Enum):
    SEPARATE = auto()  # all of a program's debug information, named by .gnu_debuglink
    SHARED = auto()  # what dwz found in several programs
    SPLIT = auto()  # a .dwo file: one unit's functions, but not its lines


class DebugFiles:
    def __init__(self, elf: Elf, home: str) -> None:
        """`home` is where the program was, as `elf` may be a copy that was kept of it."""
        self._home = home
        self._folder = os.path.dirname(os.path.realpath(home))
        self.missing: dict[str, Kind] = {}  # files that were needed, and are gone or out of date
        # The file that holds the debug sections.
        self.main = elf
        if not elf.has(".debug_info"):
            with contextlib.suppress(*DAMAGE):  # The program's own symbols are still good.
                self.main = self._separate(elf) or elf
        self.dwarf = Dwarf(lambda name: self.main.content(f".debug_{name}"), self._shared)

    def _separate(self, elf: Elf) -> Elf | None:
        paths = _by_build_id(elf.build_id)
        name, checksum = "", None
        if link := elf.content(".gnu_debuglink"):
            name, checksum = Cursor(link).string(), int.from_bytes(link[-4:], "little")
            folders = (self._folder, f"{self._folder}/.debug", DEBUG_ROOT + self._folder)
            paths += [os.path.join(folder, name) for folder in folders]
        for found in _existing(paths):
            if elf.build_id and found.build_id:
                matches = found.build_id == elf.build_id
            else:
                matches = zlib.crc32(found.image) == checksum
            if matches and found.has(".debug_info"):
                return found
        if name:
            self.missing[os.path.join(self._folder, name)] = Kind.SEPARATE
        return None

    def _shared(self) -> Dwarf | None:
        name, identity = _shared_file_link(self.main)
        folders = (os.path.dirname(os.path.realpath(self.main.path)), self._folder)
        paths = [os.path.join(folder, name) for folder in folders]
        paths += [os.path.join(self._folder, os.path.basename(name)), *_by_build_id(identity)]
        for found in _existing(paths):
            if identity in (found.build_id, _shared_file_link(found)[1]):
                return _dwarf_in(found)
        if name:
            self.missing[os.path.normpath(paths[1])] = Kind.SHARED
        return None

    def full_unit(self, unit: Unit) -> Unit:
        """The split unit that a skeleton stands for. Any other unit is its own."""
        name = unit.root.string(At.DWO_NAME) or unit.root.string(At.GNU_DWO_NAME)
        if not name:
            return unit
        path = os.path.join(unit.root.string(At.COMP_DIR), name)
        for dwarf in self._split_candidates(unit.split_id, path, name):
            for split in map(dwarf.unit, dwarf.unit_offsets()):
                if split.split_id == unit.split_id:
                    split.skeleton = unit
                    return split
        self.missing[os.path.normpath(path)] = Kind.SPLIT
        return unit

    def _split_candidates(self, split_id: int | None, path: str, name: str) -> Iterator[Dwarf]:
        if self._package and split_id in self._package.rows:
            yield self._package.part(self._package.rows[split_id])
        beside = [os.path.join(self._folder, each) for each in (name, os.path.basename(name))]
        for found in _existing([path, *beside]):
            for info in found.all_named(".debug_info.dwo"):
                yield _split_dwarf_in(found, {"info": info})

    @cached_property
    def _package(self) -> "_Package | None":
        programs = (self._home, os.path.realpath(self._home), self.main.path)
        for found in _existing([f"{program}.dwp" for program in programs]):
            if found.content(".debug_cu_index"):
                return _Package(found)
        return None


class _Package:
    """A .dwp file: the sections of many .dwo files joined, with an index of their parts."""

    def __init__(self, elf: Elf) -> None:
        self._elf = elf
        cursor = Cursor(elf.content(".debug_cu_index"))
        version, column_count, unit_count, slot_count = struct.unpack("<H2xIII", cursor.take(16))

        def numbers(code: str, count: int) -> tuple[int, ...]:
            return struct.unpack(f"<{count}{code}", cursor.take(count * struct.calcsize(code)))

        ids, rows = numbers("Q", slot_count), numbers("I", slot_count)
        self.rows: dict[int | None, int] = {
            split_id: row - 1 for split_id, row in zip(ids, rows, strict=True) if row
        }
        self._columns = [_PACKAGE_COLUMNS[version].get(each) for each in numbers("I", column_count)]
        self._offsets = numbers("I", unit_count * column_count)
        self._sizes = numbers("I", unit_count * column_count)

    def part(self, row: int) -> Dwarf:
        parts: dict[str, Bytes] = {}
        for cell, name in enumerate(self._columns, row * len(self._columns)):
            if name:
                whole = self._elf.content(f".debug_{name}.dwo")
                parts[name] = Cursor(whole, self._offsets[cell]).take(self._sizes[cell])
        return _split_dwarf_in(self._elf, parts)


def _dwarf_in(elf: Elf) -> Dwarf:
    return Dwarf(lambda name: elf.content(f".debug_{name}"))


def _split_dwarf_in(elf: Elf, parts: dict[str, Bytes]) -> Dwarf:
    return Dwarf(lambda name: parts[name] if name in parts else elf.content(f".debug_{name}.dwo"))


def _existing(paths: list[str]) -> Iterator[Elf]:
    return filter(None, map(open_if_elf, dict.fromkeys(paths)))


def _by_build_id(build_id: bytes) -> list[str]:
    digits = build_id.hex()
    return [f"{DEBUG_ROOT}/.build-id/{digits[:2]}/{digits[2:]}.debug"] if digits else []


def _shared_file_link(elf: Elf) -> tuple[str, bytes]:
    """The name of dwz's shared file, and the bytes that it is known by."""
    if link := elf.content(".gnu_debugaltlink"):
        cursor = Cursor(link)
        return cursor.string(), bytes(link[cursor.at :])
    if link := elf.content(".debug_sup"):
        cursor = Cursor(link, 3)  # after a version and a flag
        return cursor.string(), bytes(cursor.take(cursor.unsigned()))
    return "", b""
