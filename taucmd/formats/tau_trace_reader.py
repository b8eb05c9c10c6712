"""Reads TAU's traces, merged or not, into a trace and the profile that it adds up to."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from taucmd.data.events import Event, EventRows
from taucmd.data.functions import ROOT, Function, FunctionTable
from taucmd.data.lines import Lines
from taucmd.data.metadata import Metadata
from taucmd.data.numbering import Numbering
from taucmd.data.paths import MAX_FRAMES, PathTable
from taucmd.data.profile import TIME, Profile
from taucmd.data.result import Result
from taucmd.data.rows import Rows
from taucmd.data.table import Table
from taucmd.data.trace import blocks
from taucmd.data.trace.blocks import Block
from taucmd.errors import TauError
from taucmd.formats.spelling import events as spelled_events
from taucmd.formats.spelling.functions import parse_timer
from taucmd.formats.spelling.roles import role_of
from taucmd.formats.tau_trace_common import (
    FILE_NAME,
    RECEIVE_NAME,
    RECORD,
    SEND_NAME,
    Definition,
    batches,
    definitions_beside,
    read_definitions,
    unpack_message,
)
from taucmd.formats.timers import SAMPLE as SAMPLE_MARK
from taucmd.store import trace_profile
from taucmd.store.trace_assembly import Assembly

# The format does not say when a nonblocking receive was posted. It was no later than the last call
# that posts one.
_POSTS = ("MPI_Irecv", "MPI_Imrecv", "MPI_Isendrecv", "MPI_Start")
_LEFT_OUT = (ROOT.name, "MPI Collective Sync")
_COMPLETES = ("MPI_Wait", "MPI_Test")


@dataclass
class _Tables:
    functions: FunctionTable = field(default_factory=FunctionTable)
    paths: PathTable = field(default_factory=PathTable)
    events: Numbering[Event] = field(default_factory=Numbering)


class _Thread:
    """One pass over a thread's records."""

    def __init__(
        self, tables: _Tables, definitions: dict[int, Definition], metadata: dict[str, str]
    ) -> None:
        self._tables, self._definitions, self._metadata = tables, definitions, metadata
        self._is_from_tau = any(each.name == "CONT_EVENT" for each in definitions.values())
        self._meaning = cache(self._find_meaning)
        self._stack: list[tuple[int, int, int]] = []  # function, path, and when it was entered
        self._events: list[tuple[int, int, int]] = []
        self._values: list[float] = []
        self._transfers: list[dict[str, int]] = []
        self._open_sends: list[dict[str, int]] = []
        self._last_post: int | None = None
        self._written = blocks.TimerStack()

    def _find_meaning(self, event: int) -> tuple[int, int]:
        """Its kind and its item; a kind of -1 is left out."""
        group, name, kind = self._definitions.get(event, Definition("TRACER", "", ""))[:3]
        name = " ".join(name.split())
        key, bar, value = name.partition(" |")
        if name in (SEND_NAME, RECEIVE_NAME):
            return blocks.SEND if name == SEND_NAME else blocks.RECEIVE, 0
        if kind == "EntryExit" and group != "TRACER" and name not in _LEFT_OUT:
            return blocks.ENTER, self._tables.functions.add(parse_timer(name, group))
        if kind == "TriggerValue" and bar:
            self._metadata[key] = value.strip()
        elif name.startswith(SAMPLE_MARK):
            name = name.removeprefix(SAMPLE_MARK)
            return blocks.SAMPLE, self._tables.functions.add(Function(name, role=role_of(name, "")))
        elif kind == "TriggerValue" and not re.match(
            "Message size (sent|received)|TauTraceClock", name
        ):
            return blocks.VALUE, self._tables.events[spelled_events.parse_label(name)]
        return -1, 0

    def _enter(self, function: int, time: int) -> None:
        parent = self._stack[min(len(self._stack), MAX_FRAMES - 1) - 1][1] if self._stack else -1
        self._stack.append((function, self._tables.paths[parent, function], time))
        self._events.append((time, blocks.ENTER, self._stack[-1][1]))
        if self._name(function).startswith(_POSTS):
            self._last_post = time

    def _name(self, function: int) -> str:
        return self._tables.functions.functions[function].name

    def _transfer(self, kind: int, time: int, fields: dict[str, int]) -> None:
        function, path, begin = self._stack[-1]
        is_nonblocking = self._name(function).startswith(_COMPLETES)
        posted = self._last_post if is_nonblocking and self._last_post is not None else begin
        self._events.append((time, kind, path))
        self._transfers.append(
            {"kind": kind, "path": path, "begin": begin, "posted": posted, "end": time, **fields}
        )
        self._open_sends += self._transfers[-1:] * (kind == blocks.SEND)

    def _leave(self, time: int) -> None:
        for send in self._open_sends:
            send["end"] = time
        self._open_sends.clear()
        self._events.append((time, blocks.LEAVE, self._stack.pop()[1]))

    def _take(self, event: int, parameter: int, time: int) -> None:
        kind, item = self._meaning(event)
        if kind == blocks.ENTER and parameter > 0:
            self._enter(item, time)
        elif kind == blocks.ENTER:
            open_here = self._stack[-1][0] == item or any(f[0] == item for f in self._stack[-100:])
            while open_here and len(self._stack) > 1:
                open_here = self._stack[-1][0] != item
                self._leave(time)
        elif kind == blocks.SAMPLE:
            timer, path, _ = self._stack[-1]
            is_own = self._name(timer) == self._name(item)
            self._events.append((time, kind, path if is_own else self._tables.paths[path, item]))
        elif kind == blocks.VALUE:
            # TAU brackets each value with two zeros, to draw a spike.
            if parameter or not self._is_from_tau:
                self._events.append((time, kind, item))
                self._values.append(parameter)
        elif kind >= blocks.SEND:
            self._transfer(kind, time, unpack_message(parameter))

    def _block(self) -> Block:
        time, kind, item = np.array(self._events, np.int64).reshape(-1, 3).T
        keys = blocks.TRANSFER.names or ()
        rows = [tuple(transfer.get(key, 0) for key in keys) for transfer in self._transfers]
        kind, item = kind.astype(np.uint8), item.astype(np.int32)
        within = np.maximum(self._written.follow(time, kind, item).before, 0)
        values, transfers = np.array(self._values, float), np.array(rows, blocks.TRANSFER)
        block = Block(time, kind, item, within, values, transfers)
        self._events, self._values, self._transfers = [], [], []
        return block

    def read(self, path: Path) -> Iterator[Block]:
        last = 0
        for records in batches(path):
            times = np.maximum.accumulate(np.maximum(records["time"].astype(np.int64) * 1000, last))
            last = int(times[-1])
            if not self._stack:
                self._enter(self._tables.functions.add(ROOT), int(times[0]))
            for row in zip(
                records["event"].tolist(),
                records["parameter"].tolist(),
                times.tolist(),
                strict=True,
            ):
                self._take(*row)
            yield self._block()
        while self._stack:
            self._leave(last)
        yield self._block()


def _by_thread(
    files: list[Path], scratch: Path, notes: list[str]
) -> dict[tuple[int, ...], tuple[Path, Path]]:
    """Each thread's records in a file of their own, and its definitions."""
    found: dict[tuple[int, ...], tuple[Path, Path]] = {}
    for path in files:
        definitions, named = definitions_beside(path), FILE_NAME.fullmatch(path.name)
        if path.stat().st_size % RECORD.itemsize:
            notes.append(f"{path} is cut off in a record; it is read up to there.")
        for records in batches(path):
            owner = records["node"].astype(np.int64) << 16 | records["thread"]
            order = np.argsort(owner, kind="stable")
            for part in np.split(records[order], np.flatnonzero(np.diff(owner[order])) + 1):
                key = (int(part["node"][0]), int(named[2]) if named else 0, int(part["thread"][0]))
                own, _ = found.setdefault(key, (scratch / ".".join(map(str, key)), definitions))
                with own.open("ab") as file:
                    file.write(part.tobytes())
    return dict(sorted(found.items()))


def read(files: list[Path], label: str) -> Result:
    """Where the parts are beside their merged trace, the parts are read."""
    files = [path for path in files if FILE_NAME.fullmatch(path.name)] or files[:1]
    tables, notes, definitions = _Tables(), list[str](), cache(read_definitions)
    assembly = Assembly(tempfile.TemporaryFile(), label)  # noqa: SIM115 (the trace keeps it)
    with tempfile.TemporaryDirectory() as scratch:
        if not (threads := _by_thread(files, Path(scratch), notes)):
            raise TauError(f"{files[0]} has no events. Copy it again.")
        metadata: list[dict[str, str]] = [{} for _ in threads]
        for ((node, _, _), (records, names)), own in zip(threads.items(), metadata, strict=True):
            thread = _Thread(tables, definitions(names), own)
            assembly.add_thread(node, assembly.write_blocks(thread.read(records)))
    (lines, line_files), no_rows = Lines.of([]), Table.of(Rows.of([]))
    names_only = Profile(
        metrics=[TIME],
        threads=np.array(list(threads), np.int32),
        metadata=Metadata.of(metadata),
        functions=tables.functions.functions,
        flat=no_rows,
        paths=tables.paths.finish(),
        tree=no_rows,
        files=line_files,
        lines=lines,
        line_rows=no_rows,
        shared_work=[],
        work_rows=no_rows,
        events=[],
        event_rows=Table.of(EventRows.none()),
        depth=100,
        notes=notes,
    )
    trace = assembly.complete(names_only, tables.events, True, notes)
    trace.profile = trace_profile.profile_of(trace)
    return Result(label, None, trace.profile, trace=trace)
