"""Writes Perfetto's protobuf format, with the field numbers of its perfetto_trace.proto.

An event's packet has numbers of fixed width, which protobuf allows, so a block is encoded at once.
"""

from pathlib import Path
from typing import Any

import numpy as np

from taucmd.data.columns import Ints
from taucmd.data.trace.blocks import RECEIVE, SAMPLE, SEND, VALUE, Block
from taucmd.data.trace.trace import Trace
from taucmd.formats.exports import Format
from taucmd.formats.spelling.events import name_of
from taucmd.formats.timers import one_line

_TYPES = np.array([1, 1, 2, 3, 4, 3, 3])  # by kind: slice begin and end, instant, counter
_SEQUENCE = 1
_CLEARS_STATE, _NEEDS_STATE = 1, 2
# The tags of a last field of 8 bytes: a counter's value, a flow's start, and its end.
_LAST_FIELDS = {VALUE: (0xE1, 0x02), SEND: (0xF9, 0x02), RECEIVE: (0x81, 0x03)}
_LAST_BYTES = 10


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


def _fields(*fields: tuple[int, int | str | bytes]) -> bytes:
    parts = []
    for number, value in fields:
        data = one_line(value).encode() if isinstance(value, str) else value
        if isinstance(data, int):
            parts.append(_varint(number << 3) + _varint(data))
        else:
            parts.append(_varint(number << 3 | 2) + _varint(len(data)) + data)
    return b"".join(parts)


def _packet(*fields: tuple[int, int | bytes]) -> bytes:
    return _fields((1, _fields(*fields, (10, _SEQUENCE))))


def _wide(values: Ints, width: int) -> list[Ints]:
    return [values >> 7 * i & 127 | 128 * (i < width - 1) for i in range(width)]


class _Tracks:
    """Numbers tracks, and describes each before its first event."""

    def __init__(self, trace: Trace) -> None:
        self._trace, self.descriptions = trace, list[bytes]()
        self._numbers: dict[tuple[object, ...], int] = {}

    def _track(self, key: tuple[object, ...], *fields: tuple[int, int | str | bytes]) -> int:
        if key not in self._numbers:
            self._numbers[key] = len(self._numbers) + 1
            self.descriptions.append(_packet((60, _fields((1, self._numbers[key]), *fields))))
        return self._numbers[key]

    def _process(self, index: int) -> int:
        """Its track's number is its pid too."""
        node, context, _ = self._trace.profile.threads[index].tolist()
        pid = self._numbers.get((node, context), len(self._numbers) + 1)
        name = f"rank {node}" + f", context {context}" * bool(context)
        return self._track((node, context), (3, _fields((1, pid), (6, name))))

    def thread(self, index: int) -> int:
        pid, number = self._process(index), self._trace.profile.threads[index, 2]
        tid = len(self._numbers) + 1 if number else pid
        title = self._trace.profile.thread_title(index)
        return self._track((index,), (4, _fields((1, pid), (2, tid), (5, title))))

    def counter(self, index: int, item: int) -> int:
        number, name = self._trace.profile.threads[index, 2], name_of(self._trace.events[item])
        name += f" (thread {number})" * bool(number)
        return self._track((index, name), (5, self._process(index)), (2, name), (8, b""))


def _events(trace: Trace, thread: int, block: Block, tracks: _Tracks) -> bytes:
    kind, count = block.kind, len(trace.profile.functions)
    name = trace.profile.paths.function[np.where(kind == VALUE, 0, block.item)] + 1
    name[kind == SAMPLE] += count
    name[kind == SEND], name[kind == RECEIVE] = 2 * count + 1, 2 * count + 2
    track, last = np.full(len(kind), tracks.thread(thread)), np.zeros(len(kind), "<i8")
    items, which = np.unique(block.item[kind == VALUE], return_inverse=True)
    track[kind == VALUE] = np.array([tracks.counter(thread, item) for item in items.tolist()], int)[
        which
    ]
    last[kind == VALUE], last[kind >= SEND] = block.values.view(np.int64), block.transfers["id"] + 1
    more = _LAST_BYTES * ((kind == VALUE) | (last != 0))
    columns: list[Any] = [
        *(0x0A, 29 + more, 0x40, *_wide(block.time, 8), 0x50, _SEQUENCE, 0x68, _NEEDS_STATE),
        *(0x5A, 14 + more, 0x48, _TYPES[np.minimum(kind, RECEIVE)], 0x58, *_wide(track, 5)),
        *(0x50, *_wide(name, 5)),
    ]
    table = np.zeros((len(kind), len(columns) + _LAST_BYTES), np.uint8)
    for place, column in enumerate(columns):
        table[:, place] = column
    for each, tag in _LAST_FIELDS.items():
        table[kind == each, -_LAST_BYTES:-8] = tag
    table[:, -8:] = last.view(np.uint8).reshape(-1, 8)
    lengths = np.where(kind <= RECEIVE, len(columns) + more, 0)
    return table[np.arange(table.shape[1]) < lengths[:, None]].tobytes()


def write(trace: Trace, folder: Path) -> list[Path]:
    functions = [function.name for function in trace.profile.functions]
    names = (*functions, *(f"[sample] {name}" for name in functions), "send", "receive")
    interned = _fields(*((2, _fields((1, iid), (2, name))) for iid, name in enumerate(names, 1)))
    tracks = _Tracks(trace)
    with (folder / "trace.pftrace").open("wb") as file:
        file.write(_packet((12, interned), (13, _CLEARS_STATE)))
        for thread, block in trace.each_block("Writing"):
            events = _events(trace, thread, block, tracks)
            file.writelines([*tracks.descriptions, events])
            tracks.descriptions.clear()
    return [folder / "trace.pftrace"]


FORMAT = Format(trace=write)
