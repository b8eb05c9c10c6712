"""Decodes the words that the runtime traces. See runtime/core/trace.h."""

import mmap
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from taucmd.data.columns import Floats, Ints
from taucmd.data.trace.blocks import (
    BLOCK_EVENTS,
    COLLECTIVE,
    ENTER,
    LEAVE,
    RECEIVE,
    RESUME,
    SAMPLE,
    SEND,
    SEND_DONE,
    VALUE,
)
from taucmd.progress import tracked

_HEADER = struct.Struct("=IIq")
_LEAVE, _TIME, _DATA, _VERB = 4, 5, 6, 7  # a word's top three bits; less is an ENTER
_BITS = (1 << 29) - 1
_MOST_DATA = 8  # words, of one verb

# By a word's top 16 bits: what kind of event it is. RESUME is not one, but changes the one before.
_NO_EVENT = 255
_VERBS = (ENTER, RESUME, SAMPLE, VALUE, SEND, RECEIVE, SEND_DONE, COLLECTIVE)
_KIND_OF = np.full(1 << 16, _NO_EVENT, np.uint8)
_KIND_OF[: _LEAVE << 13], _KIND_OF[_LEAVE << 13 : _TIME << 13] = ENTER, LEAVE
_KIND_OF[_VERB << 13 :][1 : len(_VERBS) + 1] = _VERBS


class Chunk(NamedTuple):
    offset: int
    size: int
    start_ticks: int


class Records(NamedTuple):
    ticks: Ints
    kind: Ints
    slot: Ints  # of the node; 0 where there is none
    values: Floats
    transfers: Ints  # a row for each field: peer, tag, communicator, serial, bytes, ticks


def chunks_by_thread(path: Path) -> dict[int, list[Chunk]]:
    """A chunk that was taken but never written is a gap of zeros, in whole pages."""
    found, offset, end = defaultdict(list), 0, path.stat().st_size
    with path.open("rb", buffering=0) as file:
        while offset + _HEADER.size <= end:
            file.seek(offset)
            size, thread, start_ticks = _HEADER.unpack(file.read(_HEADER.size))
            if thread and size > _HEADER.size:
                found[thread].append(Chunk(offset, size, start_ticks))
            offset += max(size, mmap.PAGESIZE)
    return found


def _data_before(words: Ints, verbs: Ints) -> Ints:
    """A column for each of these places, with the last data words before it. Words of time can
    come in between."""
    ends = verbs.copy()
    later = np.flatnonzero(words[ends - 1] >> 29 == _TIME)
    while len(later):
        ends[later] -= 1
        later = later[words[ends[later] - 1] >> 29 == _TIME]
    data = sliding_window_view(words, _MOST_DATA)[ends - _MOST_DATA]
    return (data.T & np.uint32(_BITS)).astype(np.int64, order="C")


def _decode(chunks: list[Ints], start_ticks: list[int]) -> Records:
    padding = np.full(_MOST_DATA, _DATA << 29, np.uint32)  # so that each verb has enough before it
    words = np.concatenate([padding, *chunks])
    places = np.flatnonzero(words >> 29 != _DATA)
    heads = words[places]
    tops, steps = (heads >> 16).astype(np.int64), (heads & 0xFFFF).astype(np.int64)
    kind = _KIND_OF[tops]
    long = np.flatnonzero(tops >> 13 == _TIME)
    steps[long] = (heads[long] & _BITS).astype(np.int64) << 16
    ticks = np.empty_like(steps)
    bounds = np.searchsorted(places, np.cumsum([len(each) for each in (padding, *chunks)]))
    for first, stop, start in zip(bounds, bounds[1:], start_ticks, strict=False):
        ticks[first:stop] = np.cumsum(steps[first:stop]) + start
    if not (is_event := (kind != _NO_EVENT) & (kind != RESUME)).all():
        events = np.flatnonzero(is_event)
        resumed = np.searchsorted(events, np.flatnonzero(kind == RESUME)) - 1
        places, tops, ticks, kind = places[events], tops[events], ticks[events], kind[events]
        kind[resumed[resumed >= 0]] = RESUME

    slot = np.where(tops >> 13 < _LEAVE, tops, 0)
    with_node = np.flatnonzero((tops >> 13 == _VERB) & (kind < VALUE))
    slot[with_node] = _data_before(words, places[with_node])[-1]
    with_value = np.flatnonzero(kind == VALUE)
    slot[with_value], low, middle, high = _data_before(words, places[with_value])[-4:]
    values = (low | middle << 29 | high << 58).view(np.float64)
    transfers = _data_before(words, places[kind >= SEND])
    transfers[0] -= 1
    transfers[4] |= transfers[5] << 29
    transfers[5] = transfers[6] | transfers[7] << 29
    return Records(ticks, kind, slot, values, transfers[:6])


def _words_in(file: IO[bytes], chunk: Chunk) -> Ints:
    file.seek(chunk.offset + _HEADER.size)
    data = file.read(chunk.size - _HEADER.size)
    words = np.frombuffer(data, np.uint32, len(data) // 4)
    return words if words.all() else words[: words.argmin()]


def read(path: Path, chunks: list[Chunk]) -> Iterator[Records]:
    """A block's worth at a time, with a progress bar."""
    words, starts, events = [], [], 0
    with path.open("rb") as file:
        for chunk in tracked(chunks, len(chunks), "Storing the trace"):
            words.append(_words_in(file, chunk))
            starts.append(chunk.start_ticks)
            events += int(np.count_nonzero(words[-1] >> 29 != _DATA))
            if chunk is chunks[-1] or events >= BLOCK_EVENTS * 3 // 4:
                yield _decode(words, starts)
                words, starts, events = [], [], 0
