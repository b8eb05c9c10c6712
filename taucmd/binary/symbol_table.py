"""The functions in an ELF file's symbol tables."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from taucmd.binary.cursor import Bytes, string_at
from taucmd.binary.elf import Elf

SYMBOL = np.dtype(
    [
        ("name", "<u4"),
        ("info", "u1"),
        ("other", "u1"),
        ("section", "<u2"),
        ("start", "<u8"),
        ("size", "<u8"),
    ]
)
_FUNCTION, _INDIRECT_FUNCTION = 2, 10
_LOCAL = 0
_CLONE = re.compile(
    r"\.(?:cold|part|isra|constprop|lto_priv|localalias|llvm|specialized|__uniq|__part)\b(?:\.\d+)*"
)


class Symbol(NamedTuple):
    name: str
    start: int
    end: int
    is_public: bool


def without_clone_suffix(symbol: str) -> str:
    """The function that the compiler made a copy or a piece of."""
    return _CLONE.sub("", symbol)


class _Table:
    """One section's functions, sorted by address. A name is only read when it is asked for."""

    def __init__(self, elf: Elf, name: str) -> None:
        section = elf.by_name[name]
        self.names: Bytes = elf.stored(elf.sections[section.link])
        rows = np.frombuffer(elf.stored(section), SYMBOL)
        is_function = np.isin(rows["info"] & 0xF, (_FUNCTION, _INDIRECT_FUNCTION))
        rows = rows[is_function & (rows["section"] > 0)]
        rows = rows[np.argsort(rows["start"], kind="stable")]
        if np.any(rows["info"] >> 4 == _LOCAL):
            _fill_in_sizes(rows, elf)
        self.rows = rows[rows["size"] > 0]
        self._starts = np.ascontiguousarray(self.rows["start"])
        self._starting_at = cache(self._read_symbols)

    def around(self, address: int) -> list[Symbol]:
        after = int(self._starts.searchsorted(np.uint64(address), "right"))
        symbols = self._starting_at(self._starts[after - 1]) if after else []
        return [symbol for symbol in symbols if address < symbol.end]

    def _read_symbols(self, start: np.uint64) -> list[Symbol]:
        first, after = self._starts.searchsorted(start), self._starts.searchsorted(start, "right")
        symbols = []
        for name, info, _, _, at, size in self.rows[first:after].tolist():
            unversioned = string_at(self.names, name).partition("@")[0]
            symbols.append(Symbol(unversioned, at, at + size, is_public=info >> 4 != _LOCAL))
        return symbols


def _fill_in_sizes(rows: NDArray[np.void], elf: Elf) -> None:
    """Assembly code often states no size. If a table is not stripped of its local functions, such
    a function can be taken to last until the next, unless it is a label within another."""
    starts = np.ascontiguousarray(rows["start"])
    reach = np.maximum.accumulate(starts + rows["size"])
    for index in np.flatnonzero(rows["size"] == 0).tolist():
        start, number = int(starts[index]), int(rows["section"][index])
        after = int(starts.searchsorted(starts[index], "right"))
        if reach[after - 1] <= start and number < len(elf.sections):
            section = elf.sections[number]
            end = min([section.address + section.size, *starts[after : after + 1].tolist()])
            rows["size"][index] = max(0, end - start)


class SymbolTable:
    def __init__(self, *files: Elf) -> None:
        """From a program, and perhaps its separate debug file."""
        self._tables = [
            _Table(elf, name) for elf in files for name in (".symtab", ".dynsym") if elf.has(name)
        ]

    def around(self, address: int) -> list[Symbol]:
        """All names of the function that holds an address, the plainest first. In a stripped
        library most addresses have none: the nearest export is another function."""
        found = {symbol for table in self._tables for symbol in table.around(address)}
        start = max((symbol.start for symbol in found), default=0)
        return sorted((symbol for symbol in found if symbol.start == start), key=_plainness)

    def extents(self) -> dict[int, int]:
        """Where each function ends, by where it starts."""
        return {
            start: start + size
            for table in self._tables
            for start, size in table.rows[["start", "size"]].tolist()
        }

    def start_of(self, name: str) -> int | None:
        """None too if several functions have the name."""
        starts = set()
        for table in self._tables:
            matches = re.finditer(re.escape(name.encode()) + b"\0", table.names)
            has_name = np.isin(table.rows["name"], [match.start() for match in matches])
            starts.update(table.rows["start"][has_name].tolist())
        return starts.pop() if len(starts) == 1 else None

    def containing(self, part: bytes) -> Iterator[Symbol]:
        for table in self._tables:
            names = bytes(table.names)
            if part in names:
                for offset, start in table.rows[["name", "start"]].tolist():
                    if part in names[offset : names.find(b"\0", offset)]:
                        yield from table.around(start)


def _plainness(symbol: Symbol) -> tuple[bool, int, int, str]:
    underscores = len(symbol.name) - len(symbol.name.lstrip("_"))
    return not symbol.is_public, underscores, len(symbol.name), symbol.name
