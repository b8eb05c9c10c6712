"""How a trial keeps its trace: blocks of packed columns. docs/formats.md lists them.

A block has the times of its own thread's clock. They are corrected as they are read, so blocks can
be written before the messages are matched.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import IO, Any

import numpy as np

from taucmd.data.columns import Ints
from taucmd.data.events import Event
from taucmd.data.profile import Profile
from taucmd.data.trace.blocks import TIMES, TRANSFER, Block
from taucmd.data.trace.clocks import Correction
from taucmd.data.trace.shares import NO_WAIT, Causes, Shares, WaitKind
from taucmd.data.trace.trace import Trace
from taucmd.errors import TauError
from taucmd.store import TRACE
from taucmd.store.array_file import Reader, Writer
from taucmd.store.packing import pack, unpack

VERSION = 2

Entry = dict[str, Any]  # of a block: how many events and transfers it has, and their columns

_LONGEST_BLOCK = 1 << 24
_FIELDS = TRANSFER.names or ()
_AS_STEPS = ("begin", "id")
_FROM_BEGIN = ("end", "posted")


def write_block(writer: Writer, block: Block) -> Entry:
    transfers, fields = block.transfers, {}
    for field in _FIELDS if len(transfers) else ():
        values = np.ascontiguousarray(transfers[field])
        if field in _FROM_BEGIN:
            values = values - transfers["begin"]
        fields[field] = pack(writer, values, field in _AS_STEPS)
    return {
        "events": len(block.time),
        "time": pack(writer, block.time, as_steps=True),
        "kind": pack(writer, block.kind),
        "item": pack(writer, block.item),
        "within": pack(writer, block.within),
        "values": writer.array(block.values),
        "transfers": len(transfers),
        "fields": fields,
    }


@dataclass
class Blocks:
    """Those of all threads. Indexing gives a field of all transfers."""

    reader: Reader
    entries: list[list[Entry]]
    corrections: list[Correction]  # of each thread's clock
    origin: int = 0

    def _unpack(self, packed: Any, count: int) -> Ints:
        if not 0 < count <= _LONGEST_BLOCK:
            raise ValueError("a block is too long")
        return unpack(self.reader, packed, count)

    def _corrected(self, thread: int, times: Ints) -> Ints:
        times = self.corrections[thread](times)
        times -= self.origin
        return times

    def field(self, thread: int, entry: Entry, field: str) -> Ints:
        values = self._unpack(entry["fields"][field], entry["transfers"])
        if field in _FROM_BEGIN:
            values = self._unpack(entry["fields"]["begin"], entry["transfers"]) + values
        if field == "id":
            return values.astype(np.int32)
        return self._corrected(thread, values) if field in TIMES else values

    def __getitem__(self, field: str) -> Ints:
        blocks = [(t, e) for t, own in enumerate(self.entries) for e in own if e["transfers"]]
        parts = (self.field(thread, entry, field) for thread, entry in blocks)
        if field not in TIMES:
            return np.concatenate([np.zeros(0, np.int8), *parts])
        # Joining these would need their room twice.
        column, filled = np.empty(sum(entry["transfers"] for _, entry in blocks), np.int64), 0
        for part in parts:
            column[filled : filled + len(part)] = part
            filled += len(part)
        return column

    def events(self, thread: int, entry: Entry) -> Block:
        time, kind, item, within = (
            self._unpack(entry[name], entry["events"])
            for name in ("time", "kind", "item", "within")
        )
        return Block(
            self._corrected(thread, time.astype(np.int64, copy=False)),
            kind.astype(np.uint8),
            item.astype(np.int32),
            within.astype(np.int32),
            self.reader.array(entry["values"]),
        )


class StoredTrace(Trace):
    file_name = TRACE

    def __init__(
        self, reader: Reader, profile: Profile, document: Entry, blocks: Callable[[], Blocks]
    ) -> None:
        self._reader, self.profile, self._document, self._read = reader, profile, document, blocks
        self.origin, self.end = int(document["origin"]), int(document["end"])
        self.events = [Event.from_json(fields) for fields in document["events"]]
        counts = reader.array(document["counts"])
        if counts.shape != (len(profile.threads), 3) or counts.dtype != np.int64:
            raise ValueError("its threads are not the profile's")
        self.block_counts, self.event_counts, self.transfer_counts = counts.T

    @cached_property
    def _blocks(self) -> Blocks:
        blocks = self._read()
        if not np.array_equal(
            counts_of(blocks.entries), self._reader.array(self._document["counts"])
        ):
            raise ValueError("its blocks do not add up")
        return blocks

    def _block(self, thread: int, entry: Entry, with_transfers: bool) -> Block:
        block = self._blocks.events(thread, entry)
        self.check_events(block, entry["transfers"])
        if not (with_transfers and entry["transfers"]):
            return block
        transfers = np.zeros(entry["transfers"], TRANSFER)
        for field in _FIELDS:
            transfers[field] = self._blocks.field(thread, entry, field)
            self.check_field(field, transfers[field])
        return replace(block, transfers=transfers)

    def blocks(self, thread: int, with_transfers: bool = True) -> Iterator[Block]:
        for number in range(self.block_counts[thread]):
            with self._reader.checked():
                block = self._block(thread, self._blocks.entries[thread][number], with_transfers)
            yield block

    def __getitem__(self, field: str, /) -> Ints:
        with self._reader.checked():
            values = self._blocks[field]
            self.check_field(field, values)
        return values

    def _shares(self, references: Any) -> Shares:
        shares = self._reader.columns(Shares, references)
        ranges = (
            (shares.thread, 0, len(self.profile.threads)),
            (shares.item, 0, len(self.profile.paths)),
            (shares.kind, NO_WAIT, len(WaitKind)),
        )
        is_even = all(column.shape == (len(shares),) for column in shares.columns().values())
        if not is_even or any(
            values.dtype.kind != "i" or ((values < least) | (values >= stop)).any()
            for values, least, stop in ranges
        ):
            raise ValueError("a wait is out of range")
        return shares

    @cached_property
    def causes(self) -> Causes:
        with self._reader.checked():
            return Causes(*(self._shares(self._document[part]) for part in Causes._fields))

    def copy_to(self, file: IO[bytes]) -> None:
        self._reader.copy_to(file)


def counts_of(entries: list[list[Entry]]) -> Ints:
    """For each thread: its blocks, events and transfers."""
    counts = [
        (len(own), sum(each["events"] for each in own), sum(each["transfers"] for each in own))
        for own in entries
    ]
    return np.array(counts, np.int64)


def write_correction(writer: Writer, correction: Correction) -> list[Any]:
    arrays = (writer.array(correction.step_times), writer.array(correction.steps))
    return [correction.origin, correction.offset, correction.drift, *arrays]


def _read_blocks(reader: Reader, document: Entry) -> Blocks:
    of_clocks = [
        Correction(int(origin), float(offset), float(drift), *map(reader.array, arrays))
        for origin, offset, drift, *arrays in document["corrections"]
    ]
    corrections = [of_clocks[clock] for clock in reader.array(document["clocks"]).tolist()]
    return Blocks(reader, reader.json(document["blocks"]), corrections, int(document["origin"]))


def read(file: IO[bytes], source: str, profile: Profile) -> Trace:
    reader = Reader(file, f"the trace in {source}")
    with reader.checked():
        document = reader.document()
        if document["version"] > VERSION:
            raise TauError(f"{source} has a trace from a newer taucmd. Upgrade taucmd.")
        return StoredTrace(reader, profile, document, partial(_read_blocks, reader, document))
