"""The sections of a 64-bit little-endian ELF file, mapped and decompressed when first asked for."""

import mmap
import os
import stat
import struct
import zlib
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from taucmd.binary.cursor import DAMAGE, Bytes, Cursor, Damaged, string_at

X86_64, AARCH64 = 62, 183

_MAGIC = b"\x7fELF\x02\x01"
_FILE_HEADER = struct.Struct("<18xH20xQ12xHH")
_SECTION_HEADER = struct.Struct("<IIQQQQI12xQ")
_COMPRESSION_HEADER = struct.Struct("<I4xQ8x")
_NO_BITS = 8
_EXECUTABLE, _COMPRESSED = 0x4, 0x800
_ZLIB, _ZSTD = 1, 2
_INDEX_IS_ELSEWHERE = 0xFFFF


class Section(NamedTuple):
    name_offset: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    entry_size: int

    def holds(self, address: int) -> bool:
        return self.address <= address < self.address + self.size


class Elf:
    def __init__(self, path: str) -> None:
        """Raises OSError, or one of DAMAGE."""
        self.path = path
        status = os.stat(path)
        self.modified_at = status.st_mtime
        if not stat.S_ISREG(status.st_mode):
            raise Damaged("not a plain file")
        with open(path, "rb") as file:
            self.image = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        if self.image[: len(_MAGIC)] != _MAGIC:
            raise Damaged("not a 64-bit little-endian ELF file")
        self.machine, table, count, names_index = _FILE_HEADER.unpack_from(self.image)
        self.sections: list[Section] = []
        self.by_name: dict[str, Section] = {}
        self._contents: dict[str, Bytes] = {}
        if table:
            self._read_sections(table, count, names_index)
        code = (each for each in self.sections if each.flags & _EXECUTABLE and each.size)
        self._code = sorted(code, key=lambda section: section.address)
        self._code_starts = [section.address for section in self._code]

    def _read_sections(self, table: int, count: int, names_index: int) -> None:
        # Numbers too large for the file's header are kept in the first section's.
        first = Section(*_SECTION_HEADER.unpack_from(self.image, table))
        if names_index == _INDEX_IS_ELSEWHERE:
            names_index = first.link
        headers = Cursor(self.image, table).take((count or first.size) * _SECTION_HEADER.size)
        self.sections = [Section(*fields) for fields in _SECTION_HEADER.iter_unpack(headers)]
        names = self.stored(self.sections[names_index])
        self.by_name = {string_at(names, each.name_offset): each for each in self.sections}

    def stored(self, section: Section) -> Bytes:
        if section.type == _NO_BITS:
            return b""
        return self.image[section.offset : section.offset + section.size]

    def has(self, name: str) -> bool:
        section = self.by_name.get(name) or self.by_name.get(_old_compressed_name(name))
        return section is not None and section.type != _NO_BITS

    def content(self, name: str) -> Bytes:
        """Empty if there is no such section."""
        if name not in self._contents:
            self._contents[name] = b""  # It stays so if the section is damaged.
            self._contents[name] = self._decompressed(name)
        return self._contents[name]

    def all_named(self, name: str) -> list[Bytes]:
        """In a .dwo file, each type unit can be a section of its own, all of one name."""
        if name not in self.by_name:
            return [self.content(name)]
        name_offset = self.by_name[name].name_offset
        return [self._plain(each) for each in self.sections if each.name_offset == name_offset]

    def _decompressed(self, name: str) -> Bytes:
        if section := self.by_name.get(name):
            return self._plain(section)
        if section := self.by_name.get(_old_compressed_name(name)):
            return _decompress(_ZLIB, self.stored(section)[len("ZLIB") + 8 :])
        return b""

    def _plain(self, section: Section) -> Bytes:
        data = self.stored(section)
        if not section.flags & _COMPRESSED:
            return data
        method, _ = _COMPRESSION_HEADER.unpack_from(data)
        return _decompress(method, data[_COMPRESSION_HEADER.size :])

    def is_code(self, address: int) -> bool:
        """Linkers leave the debug information of code that they discard, at or near address 0."""
        position = bisect_right(self._code_starts, address) - 1
        return address > 0 and position >= 0 and self._code[position].holds(address)

    def code_at(self, address: int, size: int) -> bytes:
        for section in self._code:
            if section.holds(address):
                start = address - section.address
                return bytes(self.stored(section)[start : start + size])
        return b""

    @cached_property
    def build_id(self) -> bytes:
        return bytes(self.content(".note.gnu.build-id")[16:])


def open_if_elf(path: str) -> Elf | None:
    try:
        return Elf(path)
    except (OSError, *DAMAGE):
        return None


def _old_compressed_name(name: str) -> str:
    return name.replace(".debug_", ".zdebug_")


def _decompress(method: int, data: Bytes) -> bytes:
    if method == _ZLIB:
        try:
            return zlib.decompress(data)
        except zlib.error as error:
            raise Damaged(str(error)) from None
    if method == _ZSTD:
        import zstandard

        try:
            decompressor = zstandard.ZstdDecompressor()
            return decompressor.stream_reader(bytes(data), read_across_frames=True).read()
        except zstandard.ZstdError as error:
            raise Damaged(str(error)) from None
    raise Damaged(f"unknown compression {method}")
