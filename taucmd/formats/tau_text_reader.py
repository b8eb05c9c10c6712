"""Reads TAU's profile.NODE.CONTEXT.THREAD files.

Ranks mostly list the same timers in the same order. So a file is cut up at its quotes, numpy reads
all its numbers at once, and its names are looked up only if they differ from the last file's. A
file that does not fit that is read again line by line, which also finds what is wrong with it.
"""

import contextlib
import html
import itertools
import multiprocessing
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from taucmd.data.columns import Floats, Ints
from taucmd.data.metadata import Metadata
from taucmd.data.numbering import Numbering
from taucmd.data.rows import Rows
from taucmd.errors import TauError
from taucmd.formats.spelling.events import NamedEvents
from taucmd.formats.timers import Timers, unreadable_notes
from taucmd.progress import tracked

FILE_NAME = re.compile(r"profile\.(\d{1,9})\.(\d{1,9})\.(\d{1,9})", re.IGNORECASE)
MAX_FILE_BYTES = 1 << 30

_NUMBERED = re.compile(r"\.(\d{1,9})\.(\d{1,9})\.(\d{1,9})$")
_BATCH = 128  # files
_HEAD = re.compile(rb"\s*(\d{1,9}) +templated_functions(?:_MULTI_)?(.*)\s+(#.*)\n", re.IGNORECASE)
_AGGREGATES = re.compile(rb"\s*(\d+) +aggregates", re.IGNORECASE)
_EVENT_COUNT = re.compile(rb"\s*(\d+) +userevents", re.IGNORECASE)
_GROUP = re.compile(rb'GROUP="([^"]*)"\s*$', re.IGNORECASE)
_ATTRIBUTE = re.compile(r"<name>([^<]*)</name>\s*<value>([^<]*)</value>")

Identity = tuple[int, int, int]


class _Malformed(Exception):
    """The line, and what is wrong with it."""


@dataclass(frozen=True)
class _File:
    metric: str
    metadata: dict[str, str]
    names: list[bytes]
    groups: list[bytes]
    values: Floats  # calls, child calls, exclusive, inclusive
    events: list[tuple[str, list[float]]]


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _named_numbers(line: bytes, number: int, count: int) -> tuple[bytes, list[float]]:
    """A name may hold quotes, so it ends at the last one."""
    name, quote, rest = line.strip()[1:].rpartition(b'"')
    try:
        values = [float(word) for word in rest.split()]
    except ValueError:
        values = []
    if not quote or not line.lstrip().startswith(b'"') or len(values) < count:
        raise _Malformed(number, f"expected a quoted name and {count} numbers")
    return name, values[:count]


def _lines(data: bytes, start: int) -> Iterator[tuple[int, bytes]]:
    numbered = enumerate(data[start:].split(b"\n"), data.count(b"\n", 0, start) + 1)
    return ((number, line) for number, line in numbered if line.strip())


def _next(lines: Iterator[tuple[int, bytes]], data: bytes, wanted: str) -> tuple[int, bytes]:
    for found in lines:
        return found
    raise _Malformed(data.rstrip().count(b"\n") + 1, f"the file is cut off before {wanted}")


def _rows_one_by_one(
    data: bytes, lines: Iterator[tuple[int, bytes]], count: int
) -> tuple[list[bytes], list[bytes], Floats]:
    names, groups, values = [], [], []
    for index in range(count):
        number, line = _next(lines, data, f"timer {index + 1} of {count}")
        if _AGGREGATES.match(line):
            raise _Malformed(
                number, f"the first line promises {count} timers, but there are {index}"
            )
        group = _GROUP.search(line)
        if not group and not data.endswith(b"\n") and data.endswith(line):
            raise _Malformed(number, f"the file is cut off in timer {index + 1} of {count}")
        name, numbers = _named_numbers(line[: group.start()] if group else line, number, 4)
        if not np.isfinite(numbers).all():
            raise _Malformed(number, "a value is not a finite number")
        names.append(name)
        groups.append(group[1] if group else b"")
        values.append(numbers)
    return names, groups, np.array(values).reshape(-1, 4)


def _rows_at_once(body: bytes, count: int) -> tuple[list[bytes], list[bytes], Floats] | None:
    pieces = body.split(b'"')
    if len(pieces) != 4 * count + 1 or not count:
        return None
    try:
        values = np.loadtxt(pieces[2::4], usecols=(0, 1, 2, 3), comments=None, ndmin=2)
    except ValueError:
        return None
    fits = len(values) == count and np.isfinite(values).all()
    return (pieces[1::4], pieces[3::4], values) if fits else None


def _events(data: bytes, lines: Iterator[tuple[int, bytes]]) -> list[tuple[str, list[float]]]:
    number, line = _next(lines, data, "the line '0 aggregates'")
    if not _AGGREGATES.match(line):
        raise _Malformed(number, "expected '0 aggregates' after the last timer")
    if not (found := next(lines, None)):
        return []
    if not (count := _EVENT_COUNT.match(found[1])):
        raise _Malformed(found[0], "expected the number of user events")
    events = []
    rows = ((number, line) for number, line in lines if not line.startswith(b"#"))
    for index in range(int(count[1][:9])):
        number, line = _next(rows, data, f"user event {index + 1} of {int(count[1][:9])}")
        name, values = _named_numbers(line, number, 5)
        events.append((_text(name), values))
    return events


def parse(data: bytes) -> _File:
    data = data.removeprefix(b"\xef\xbb\xbf")
    if not (head := _HEAD.match(data)):
        cause = "it does not start like a TAU profile, with 'N templated_functions' and a # line"
        cause = "it is UTF-16; save it as UTF-8" if b"\0" in data[:4] else cause
        raise _Malformed(1, cause if data.strip() else "the file is empty")
    count, end = int(head[1]), data.find(b"\n0 aggregates", head.end())
    rows = _rows_at_once(data[head.end() : end], count) if end > 0 else None
    if rows and data[end:].rstrip() == b"\n0 aggregates":
        events = []
    else:
        lines = _lines(data, end if rows else head.end())
        rows = rows or _rows_one_by_one(data, lines, count)
        events = _events(data, lines)
    comment = _text(head[3])
    pairs = _ATTRIBUTE.findall(comment)
    metadata = {html.unescape(name): html.unescape(value) for name, value in pairs}
    metric = _text(head[2]).strip()
    return _File("TIME" if not metric or metric[0] == "_" else metric, metadata, *rows, events)


def squares_in(path: Path) -> dict[str, float] | None:
    """By timer, the sum of the squares of its calls' exclusive values. Only a TAU that was built
    with -PROFILESTATS writes those."""
    with path.open("rb") as file:
        count, heading = file.readline().split()[:1], file.readline()
        if not heading.startswith(b"# Name Calls Subrs Excl Incl SumExclSqr"):
            return None
        found: dict[str, float] = {}
        with contextlib.suppress(_Malformed, ValueError, IndexError):  # `read` reports those.
            for line in itertools.islice(file, int(count[0])):
                name, values = _named_numbers(_GROUP.sub(b"", line), 0, 5)
                found[_text(name)] = found.get(_text(name), 0) + values[4]
        return found


@dataclass
class _Batch:
    """Some files of one metric, in a form that is cheap to send between processes."""

    metric: str = ""
    names: Numbering[tuple[bytes, bytes]] = field(default_factory=Numbering)
    identities: list[Identity] = field(default_factory=list)
    metadata: list[dict[str, str]] = field(default_factory=list)
    events: list[list[tuple[str, list[float]]]] = field(default_factory=list)
    items: list[Ints] = field(default_factory=list)
    values: Floats = field(default_factory=lambda: np.zeros((0, 4)))
    problems: list[str] = field(default_factory=list)


def _read_batch(files: list[tuple[Identity, str]]) -> _Batch:
    batch, last, values = _Batch(), None, []
    for identity, path in files:
        try:
            with open(path, "rb", buffering=0) as stream:
                if os.fstat(stream.fileno()).st_size > MAX_FILE_BYTES:
                    raise _Malformed(1, "it is larger than 1 GiB, the limit for one thread's file")
                file = parse(stream.readall())
        except _Malformed as error:
            batch.problems.append(f"{path}:{error.args[0]}: {error.args[1]}.")
        except OSError as error:
            batch.problems.append(f"{path}: {error.strerror}.")
        else:
            if last and last.names == file.names:
                batch.items.append(batch.items[-1])
            else:
                keys = zip(file.names, file.groups, strict=True)
                batch.items.append(np.array([batch.names[key] for key in keys], np.int32))
            batch.metric, last = file.metric, file
            batch.identities.append(identity)
            batch.metadata.append(file.metadata)
            batch.events.append(file.events)
            values.append(file.values)
    batch.values = np.concatenate([batch.values, *values])
    return batch


def _batches(paths: list[Path]) -> Iterator[_Batch]:
    matches = ((_NUMBERED.search(path.name), str(path)) for path in paths)
    files = sorted(((int(m[1]), int(m[2]), int(m[3])) if m else (0, 0, 0), p) for m, p in matches)
    parts = [files[start : start + _BATCH] for start in range(0, len(files), _BATCH)]
    workers = min(8, len(os.sched_getaffinity(0)), len(parts) // 2)
    if workers < 2:
        yield from tracked(map(_read_batch, parts), len(parts), "Reading")
        return
    with multiprocessing.get_context("fork").Pool(workers) as pool:
        yield from tracked(pool.imap(_read_batch, parts), len(parts), "Reading")


class _Collector:
    def __init__(self) -> None:
        self.names: Numbering[str] = Numbering()
        self.groups: dict[int, str] = {}
        self.threads: Numbering[Identity] = Numbering()
        self.metadata: list[dict[str, str]] = []
        self.events: list[tuple[int, str, list[float]]] = []
        self.problems: list[str] = []

    def add(self, batch: _Batch) -> Rows:
        self.problems += batch.problems
        numbers = np.array([self.names[_text(name)] for name, _ in batch.names], np.int32)
        self.groups.update(zip(numbers.tolist(), (_text(g) for _, g in batch.names), strict=True))
        threads = np.array([self.threads[identity] for identity in batch.identities], np.int32)
        for thread, metadata, events in zip(threads, batch.metadata, batch.events, strict=True):
            if thread == len(self.metadata):  # Each metric's file repeats these.
                metadata.pop("Metric Name", None)
                self.metadata.append(metadata)
                self.events += ((int(thread), name, values) for name, values in events)
        items = numbers[np.concatenate([numbers[:0], *batch.items])]
        rows, values = np.repeat(threads, [len(each) for each in batch.items]), batch.values
        return Rows(rows, items, values[:, 0], values[:, 1], values[:, 2:3], values[:, 3:4])


def _side_by_side(tables: list[Rows]) -> Rows:
    """One table with a column for each of these. They need not have the same rows."""
    if len(tables) == 1:
        return tables[0]
    columns = np.eye(len(tables))
    widened = (
        Rows(
            t.thread, t.item, t.calls * c[0], t.child_calls * c[0], t.exclusive * c, t.inclusive * c
        )
        for t, c in zip(tables, columns, strict=True)
    )
    return Rows.joined(widened).coalesced()


def read(files_by_metric: list[list[Path]]) -> Timers:
    collector, tables, metrics = _Collector(), [], []
    for paths in files_by_metric:
        parts, metric = [], ""
        for batch in _batches(paths):
            parts.append(collector.add(batch))
            metric = metric or batch.metric
        if metric:
            tables.append(Rows.joined(parts))
            metrics.append(metric)
    if not metrics:
        raise TauError(f"{collector.problems[0]} Copy it again, or run the program again.")
    return Timers(
        metrics=metrics,
        threads=np.array(list(collector.threads), np.int32),
        names=list(collector.names),
        groups=[collector.groups[number] for number in range(len(collector.names))],
        rows=_side_by_side(tables),
        events=NamedEvents.of(collector.events),
        metadata=Metadata.of(collector.metadata),
        notes=unreadable_notes(collector.problems),
    )
