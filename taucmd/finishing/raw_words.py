"""Decodes the words that the runtime traces. See runtime/core/trace.h."""

import mmap
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from taucmd.data.rows import Floats, Ints
from taucmd.data.trace.blocks import (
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

_HEADER = struct.Struct("=IIQ")
_LEAVE, _TIME, _DATA, _VERB = 4, 5, 6, 7  # a word's top three bits; less is an ENTER
_KINDS = np.array([-1, ENTER, RESUME, SAMPLE, VALUE, SEND, RECEIVE, SEND_DONE, COLLECTIVE, -1])


class Chunk(NamedTuple):
    offset: int
    size: int
    start_ticks: int


class Records(NamedTuple):
    ticks: Ints
    kind: Ints
    slot: Ints  # of the node; 0 where there is none
    values: Floats
    transfers: Ints  # a row each: peer, tag, communicator, serial, bytes, ticks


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


def _decode(words: Ints, start_ticks: int) -> Records:
    tag, bits = words >> 29, words & 0x1FFFFFFF
    steps = np.where(tag == _TIME, bits << 16, (words & 0xFFFF) * (tag != _DATA))
    kind = np.where(tag < _LEAVE, ENTER, np.where(tag == _LEAVE, LEAVE, -1))
    verbs = np.flatnonzero(tag == _VERB)
    kind[verbs] = _KINDS[np.minimum(bits[verbs] >> 16, len(_KINDS) - 1)]
    slot = np.where(tag < _LEAVE, words >> 16, 0)

    data_at = np.flatnonzero(tag == _DATA)
    data = np.concatenate([np.zeros(8, np.int64), bits[data_at]])

    def before(rows: Ints, count: int) -> Ints:
        return np.transpose(data[np.searchsorted(data_at, rows)[:, None] + np.arange(8 - count, 8)])

    with_node = verbs[np.isin(kind[verbs], (ENTER, SAMPLE))]
    slot[with_node] = before(with_node, 1)[0]
    with_value = verbs[kind[verbs] == VALUE]
    slot[with_value], low, middle, high = before(with_value, 4)
    values = (low | middle << 29 | high << 58).view(np.float64)
    peer, message_tag, communicator, serial, *pairs = before(verbs[kind[verbs] >= SEND], 8)
    wide = (pairs[0] | pairs[1] << 29, pairs[2] | pairs[3] << 29)
    transfers = np.column_stack([peer - 1, message_tag, communicator, serial, *wide])

    rows = np.flatnonzero((kind >= 0) & (kind != RESUME))
    kinds = kind[rows].astype(np.uint8)
    resumed = np.searchsorted(rows, verbs[kind[verbs] == RESUME]) - 1
    kinds[resumed[resumed >= 0]] = RESUME
    return Records((start_ticks + np.cumsum(steps))[rows], kinds, slot[rows], values, transfers)


def read(path: Path, chunks: list[Chunk]) -> Iterator[Records]:
    with path.open("rb") as file:
        for chunk in chunks:
            file.seek(chunk.offset + _HEADER.size)
            data = file.read(chunk.size - _HEADER.size)
            words = np.frombuffer(data, np.uint32, len(data) // 4)
            yield _decode(words[words != 0].astype(np.int64), chunk.start_ticks)
