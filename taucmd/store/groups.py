"""How a table's rows are stored: in groups of threads, and within a group by item.

So one thread's rows are in one group, and one item's are a short run in each.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Generic, overload

import numpy as np

from taucmd.data.columns import Flags, Ints
from taucmd.data.numbering import run_starts, stable_order
from taucmd.data.table import R, Table
from taucmd.store.array_file import Reader, Reference, Writer

Entry = dict[str, Any]  # of a group: its threads, and the references to its arrays

_GROUP_ROWS = 1 << 18
_MOST_RUNS = 16  # For more items than this, the whole group is read.
_FEWEST_SKIPPED = 1 << 12  # rows; so is a smaller group, which has its checksums checked


def write_group(writer: Writer, threads: range, rows: R) -> Entry:
    if (rows.item[1:] < rows.item[:-1]).any():
        rows = rows.where(stable_order(rows.item))
    starts, columns = run_starts(rows.item), rows.columns()
    columns["item"] = rows.item[starts].astype(np.int32)
    columns["thread"] = rows.thread.astype(np.int32, copy=False)
    columns["starts"] = np.concatenate([starts, [len(rows)]])
    arrays = {name: writer.array(column) for name, column in columns.items()}
    return {"threads": [threads.start, threads.stop], **arrays}


def _small_groups(table: Table[R], thread_count: int) -> Iterator[tuple[range, R]]:
    for threads, rows in table.each_group("Storing"):
        threads = range(threads.start, min(threads.stop, thread_count))
        if len(rows) <= 4 * _GROUP_ROWS:
            yield threads, rows
            continue
        if (rows.thread[1:] < rows.thread[:-1]).any():
            rows = rows.where(stable_order(rows.thread))
        firsts = sorted({threads.start, *rows.thread[::_GROUP_ROWS].tolist()})
        for first, stop in zip(firsts, [*firsts[1:], threads.stop], strict=True):
            start, end = np.searchsorted(rows.thread, np.array([first, stop], rows.thread.dtype))
            yield range(first, stop), rows.where(slice(start, end))


def write_table(writer: Writer, table: Table[R], thread_count: int) -> list[Entry]:
    return [write_group(writer, *group) for group in _small_groups(table, thread_count)]


@dataclass(frozen=True)
class StoredGroup(Generic[R]):
    reader: Reader
    kind: type[R]
    entry: Entry

    @property
    def threads(self) -> range:
        return range(*self.entry["threads"])

    def _runs(self) -> tuple[Ints, Ints]:
        return self.reader.array(self.entry["item"]), self.reader.array(self.entry["starts"])

    def _rows(self, item: Ints, rows: range | None) -> R:
        names = (each.name for each in fields(self.kind) if each.name != "item")
        return self.kind(item=item, **{n: self.reader.array(self.entry[n], rows) for n in names})

    def read(self) -> R:
        with self.reader.checked():
            items, starts = self._runs()
            if starts[0] != 0 or starts[-1] != Reference(*self.entry["thread"]).shape[0]:
                raise ValueError("its rows do not fit together")
            return self._rows(np.repeat(items, np.diff(starts)), None)

    def of_items(self, wanted: Flags) -> R:
        with self.reader.checked():
            items, starts = self._runs()
            runs = np.flatnonzero(wanted[items]).tolist()
            if not runs:
                return self._rows(items[:0], range(0))
            if len(runs) > _MOST_RUNS or starts[-1] < _FEWEST_SKIPPED:
                rows = self.read()
                return rows.where(wanted[rows.item])
            spans = [range(starts[run], starts[run + 1]) for run in runs]
            return self.kind.joined(
                self._rows(np.full(len(span), items[run]), span)
                for run, span in zip(runs, spans, strict=True)
            )


class StoredGroups(Sequence[StoredGroup[R]]):
    """A table's groups. Even their list is read only when the table is used."""

    def __init__(self, reader: Reader, kind: type[R], entries: Callable[[], list[Entry]]) -> None:
        self._reader, self._kind, self._entries = reader, kind, entries

    @cached_property
    def _groups(self) -> list[StoredGroup[R]]:
        return [StoredGroup(self._reader, self._kind, entry) for entry in self._entries()]

    def __len__(self) -> int:
        return len(self._groups)

    @overload
    def __getitem__(self, index: int) -> StoredGroup[R]: ...

    @overload
    def __getitem__(self, index: slice) -> list[StoredGroup[R]]: ...

    def __getitem__(self, index: int | slice) -> StoredGroup[R] | list[StoredGroup[R]]:
        return self._groups[index]
