"""Rows that need not fit in memory. They come in groups, each of consecutive threads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Generic, Protocol, TypeVar

import numpy as np

from taucmd.data.columns import Flags, Ints, Keyed
from taucmd.data.numbering import stable_order
from taucmd.progress import tracked

R = TypeVar("R", bound=Keyed)
R_co = TypeVar("R_co", bound=Keyed, covariant=True)

_ALL_THREADS = range(2**31)


class Group(Protocol[R_co]):
    @property
    def threads(self) -> range:
        """It has all their rows, and no others."""

    def read(self) -> R_co: ...

    def of_items(self, wanted: Flags) -> R_co: ...


@dataclass(frozen=True)
class _InMemory(Generic[R]):
    rows: R
    threads: range = _ALL_THREADS

    def read(self) -> R:
        return self.rows

    def of_items(self, wanted: Flags) -> R:
        return self.rows.where(wanted[self.rows.item])


@dataclass(frozen=True)
class _Narrowed(Generic[R]):
    whole: Group[R]
    numbers: Ints  # each thread's new one, or -1
    threads: range

    def _kept(self, rows: R) -> R:
        threads = self.numbers[rows.thread]
        return replace(rows, thread=threads).where(threads >= 0)

    def read(self) -> R:
        return self._kept(self.whole.read())

    def of_items(self, wanted: Flags) -> R:
        return self._kept(self.whole.of_items(wanted))


@dataclass(frozen=True)
class Table(Generic[R]):
    groups: Sequence[Group[R]]  # at least one, in the order of their threads

    @staticmethod
    def of(rows: R) -> "Table[R]":
        return Table([_InMemory(rows)])

    def each_group(self, doing: str) -> Iterator[tuple[range, R]]:
        """With a progress bar."""
        for group in tracked(self.groups, len(self.groups), doing):
            yield group.threads, group.read()

    def whole(self) -> R:
        """Sorted by thread."""
        parts = [rows.where(stable_order(rows.thread)) for _, rows in self.each_group("Reading")]
        return type(parts[0]).joined(parts)

    def of_items(self, wanted: Flags) -> R:
        groups = self.groups if wanted.any() else self.groups[:1]
        parts = [group.of_items(wanted) for group in groups]
        return type(parts[0]).joined(parts)

    def of_threads(self, kept: Flags) -> "Table[R]":
        """With those threads numbered from 0. There must be at least one."""
        before = np.concatenate([[0], np.cumsum(kept)])
        numbers = np.where(kept, before[:-1], -1).astype(np.int32)
        groups = []
        for group in self.groups:
            first, stop = group.threads.start, min(group.threads.stop, len(kept))
            if threads := range(before[first], before[stop]):
                groups.append(_Narrowed(group, numbers, threads))
        return Table(groups)
