"""A run as its parts have it. Its tree and its records are in memory, and its rows on disk."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from sys import intern
from typing import Any, NamedTuple, TypeVar

import numpy as np

from taucmd.data.axis import Course
from taucmd.data.columns import Flags, Floats, Ints, sum_by
from taucmd.data.numbering import Numbering, spans_of
from taucmd.errors import TauError
from taucmd.finishing.part import (
    NODE_FIELDS,
    ROWS,
    CounterRows,
    NodeRows,
    Nodes,
    Threads,
    ValueRows,
)
from taucmd.finishing.part_files import PartFile
from taucmd.finishing.raw import Label, Module, Process
from taucmd.finishing.shared_tree import SharedTree
from taucmd.progress import tracked
from taucmd.store import axis_file
from taucmd.store.array_file import Reader

R = TypeVar("R", NodeRows, CounterRows, ValueRows)


class Usage(NamedTuple):
    """For each node, over some threads."""

    is_there: Flags
    has_calls: Flags
    has_ticks: Flags
    calls: Floats
    ticks: Floats


class _Part(NamedTuple):
    file: PartFile
    rows: list[dict[str, Any]]  # the references to each of ROWS
    numbers: Ints  # of its nodes, in the shared tree


def _process(folder: Path, first_thread: int, fields: list[Any]) -> Process:
    name, *header, facts, last_seen, is_timed, sampled, first, stop = fields
    facts = {intern(key): intern(value) for key, value in facts.items()}
    threads = range(first_thread + first, first_thread + stop)
    return Process(
        os.path.join(folder, name), *header, facts, last_seen, is_timed, sampled, threads
    )  # type: ignore[call-arg]


def _renumbered(rows: Any, numbers: Ints) -> Any:
    return replace(rows, node=numbers[rows.node].astype(np.int64))


class ReducedRun:
    def __init__(self, raw_folder: Path, files: Sequence[PartFile]) -> None:
        """Raises TauError if no process recorded anything."""
        self.raw_folder, self.files, self.tree = raw_folder, files, SharedTree()
        self.processes: list[Process] = []
        self.notes = list(dict.fromkeys(note for file in files for note in file.notes))
        self.cpu_lists: Numbering[str] = Numbering()
        self._parts: list[_Part] = []
        threads: list[Threads] = []
        for file in tracked(files, len(files), "Merging call trees"):
            if file.references:
                first = self.processes[-1].threads.stop if self.processes else 0
                threads.append(self._add(file, file.references, first))
        if not self.processes:
            raise TauError(self.notes[0] if self.notes else "no process recorded anything.")
        self.threads = Threads.joined(threads)
        self._part_of = np.repeat(np.arange(len(threads)), [len(each) for each in threads])

    def _add(self, file: PartFile, references: dict[str, Any], first_thread: int) -> Threads:
        reader = file.open()
        cpu_lists, labels, modules = reader.json(references["names"])
        numbers = self.tree.add(
            reader.columns(Nodes, references["nodes"]),
            [Label(*fields) for fields in labels],
            [Module(*fields) for fields in modules],
        )
        self._parts.append(_Part(file, references["rows"], numbers))
        for fields in reader.json(references["processes"]):
            self.processes.append(_process(self.raw_folder, first_thread, fields))
        threads = reader.columns(Threads, references["threads"])
        lists = np.array([*(self.cpu_lists[text] for text in cpu_lists), -1])
        nodes = {field: numbers[getattr(threads, field)] for field in NODE_FIELDS}
        return replace(threads, **nodes, allowed=lists[threads.allowed], used=lists[threads.used])

    def _runs(self, table: int, threads: Ints) -> Iterator[tuple[int, range]]:
        """The parts and the rows that hold those threads' rows of a table, in their order."""
        counts = self.threads.row_counts[threads, table]
        threads, counts = threads[counts > 0], counts[counts > 0]
        parts, firsts = self._part_of[threads], self.threads.first_rows[threads, table]
        stops = firsts + counts
        breaks = np.flatnonzero((parts[1:] != parts[:-1]) | (firsts[1:] != stops[:-1]))
        if len(threads):
            for first, last in zip([0, *breaks + 1], [*breaks, len(threads) - 1], strict=True):
                yield int(parts[first]), range(firsts[first], stops[last])

    def rows(self, kind: type[R], threads: Ints) -> tuple[Ints, R] | None:
        """For each of their rows its thread's place in `threads`, and the rows. None for none."""
        table, pieces = ROWS.index(kind), []
        opened: tuple[int, Reader] | None = None
        for number, span in self._runs(table, threads):
            part = self._parts[number]
            if not opened or opened[0] != number:
                opened = number, part.file.open()
            columns = {name: opened[1].array(at, span) for name, at in part.rows[table].items()}
            pieces.append(kind(**columns | {"node": part.numbers[columns["node"]]}))
        owners = np.repeat(np.arange(len(threads)), self.threads.row_counts[threads, table])
        return (owners, kind.joined(pieces)) if pieces else None

    def courses(self, threads: Ints) -> Iterator[Course | None]:
        """The time axis of each of those threads, in ticks, and with the shared tree's nodes."""

        @lru_cache(maxsize=2)
        def of_part(number: int) -> Course | None:
            file, _, numbers = self._parts[number]
            if not (entry := (file.references or {})["course"]):
                return None
            slices, *tables = axis_file.read_course(file.open(), entry)
            return Course._make([slices, *(_renumbered(rows, numbers) for rows in tables)])

        parts = self._part_of[threads]
        within = threads - np.searchsorted(self._part_of, parts)
        for number, thread in zip(parts.tolist(), within.tolist(), strict=True):
            yield course.of_thread(thread) if (course := of_part(number)) else None

    def usage(self, threads: Ints) -> Usage:
        """This reads every part whole, and so finds one that is damaged."""
        count = len(self.tree.nodes)
        found = Usage(*np.zeros((3, count), bool), *np.zeros((2, count)))
        threads = np.sort(threads)
        bounds = np.searchsorted(self._part_of[threads], np.arange(len(self._parts) + 1))
        for number, part in tracked(enumerate(self._parts), len(self._parts), "Finding what ran"):
            own, reader = threads[bounds[number] : bounds[number + 1]], part.file.open()
            firsts, counts = self.threads.first_rows[own].T, self.threads.row_counts[own].T
            plain = reader.columns(NodeRows, part.rows[0])
            reader.columns(CounterRows, part.rows[1])
            noted = reader.columns(ValueRows, part.rows[2])
            if counts[0].sum() < len(plain):
                plain = plain.where(spans_of(firsts[0], counts[0]))
            nodes = part.numbers[plain.node].astype(np.int64)
            found.is_there[nodes] = True
            found.has_calls[nodes[plain.calls != 0]] = True
            found.has_ticks[nodes[plain.ticks != 0]] = True
            own_nodes = part.numbers[:-1]
            found.calls[own_nodes] += sum_by(plain.node, plain.calls, len(own_nodes))
            found.ticks[own_nodes] += sum_by(plain.node, plain.ticks, len(own_nodes))
            found.is_there[part.numbers[noted.node[spans_of(firsts[2], counts[2])]]] = True
        return found
