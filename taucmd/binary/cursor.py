"""Reading the numbers and strings that ELF and DWARF are made of."""

import re
import struct

Bytes = bytes | memoryview

_UP_TO_NUL = re.compile(rb"[^\0]*")
_LONGEST_LEB128 = 140  # bits


class Damaged(Exception):
    """The data breaks the format, or uses a part of it that we do not know."""


# The readers do not check each offset and index. This is all that bad ones can lead to.
DAMAGE = (Damaged, LookupError, ValueError, ArithmeticError, RecursionError, struct.error)


def string_at(data: Bytes, offset: int) -> str:
    return Cursor(data, offset).string()


class Cursor:
    """A position in little-endian data. Each read moves it on."""

    __slots__ = ("at", "data")

    def __init__(self, data: Bytes, at: int = 0) -> None:
        self.data = data
        self.at = at

    def byte(self) -> int:
        self.at += 1
        return self.data[self.at - 1]

    def take(self, size: int) -> Bytes:
        start = self.at
        self.at += size
        if start < 0 or self.at > len(self.data):
            raise Damaged("a value runs past the end of its section")
        return self.data[start : self.at]

    def fixed(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def unsigned(self) -> int:
        """An unsigned LEB128 number: seven bits a byte, the lowest first."""
        byte = self.data[self.at]
        self.at += 1
        value, shift = byte & 0x7F, 7
        while byte & 0x80:
            byte = self.byte()
            value |= (byte & 0x7F) << shift
            shift += 7
            if shift > _LONGEST_LEB128:
                raise Damaged("a number has no end")
        return value

    def signed(self) -> int:
        start = self.at
        value = self.unsigned()
        if self.data[self.at - 1] & 0x40:
            value -= 1 << 7 * (self.at - start)
        return value

    def string(self) -> str:
        match = _UP_TO_NUL.match(self.data, self.at)
        if match is None or match.end() >= len(self.data):
            raise Damaged("a string runs past the end of its section")
        self.at = match.end() + 1
        return str(match[0], "utf-8", "replace")

    def extent(self) -> tuple[int, int]:
        """Reads the length that starts a DWARF table. Gives its end and the size of its offsets."""
        length, offset_size = self.fixed(4), 4
        if length == 0xFFFFFFFF:
            length, offset_size = self.fixed(8), 8
        if self.at + length > len(self.data):
            raise Damaged("a table runs past the end of its section")
        return self.at + length, offset_size
