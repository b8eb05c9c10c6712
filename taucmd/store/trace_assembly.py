"""From each thread's own events to one trace: messages are matched, clocks brought together, and
the waits worked out. Events pass through once, a block at a time."""

from collections.abc import Hashable, Iterable
from typing import IO, NamedTuple

import numpy as np

from taucmd.data.columns import Ints
from taucmd.data.events import Event
from taucmd.data.numbering import Numbering
from taucmd.data.profile import Profile
from taucmd.data.trace import clocks, matching
from taucmd.data.trace.blocks import Block
from taucmd.data.trace.causes import causes_in
from taucmd.data.trace.trace import Trace, thread_of_each
from taucmd.store import trace_file
from taucmd.store.array_file import Reader, Writer
from taucmd.store.packing import pack

_NOTEWORTHY_NANOSECONDS = 1e6


class Written(NamedTuple):
    entries: list[trace_file.Entry]
    life: Ints  # its first and its last time


class Assembly:
    def __init__(self, file: IO[bytes], source: str) -> None:
        """The file is read too, and is closed when the assembly and its trace are gone."""
        self._writer = Writer(file)
        self._blocks = trace_file.Blocks(Reader(file, f"the trace in {source}", True), [], [])
        self._clock_numbers: Numbering[Hashable] = Numbering()
        self._clocks: list[int] = []
        self._lives: list[Ints] = []

    def write_blocks(self, blocks: Iterable[Block]) -> Written:
        """Those of one thread, which start with the ENTER of its root and end with that one's
        LEAVE. Their times are since the epoch, by its own clock. Several can be written at once."""
        entries, times = [], []
        for block in blocks:
            if len(block.time):
                entries.append(trace_file.write_block(self._writer, block))
                times += block.time[[0, -1]].tolist()
        return Written(entries, np.array([times[0], times[-1]]))

    def add_thread(self, clock: Hashable, written: Written) -> None:
        """In the order of the profile's threads."""
        self._blocks.entries.append(written.entries)
        self._blocks.corrections.append(clocks.Correction())
        self._clocks.append(self._clock_numbers[clock])
        self._lives.append(written.life)

    def _match(self, thread: Ints, identities: Ints) -> None:
        ids = matching.match(self._blocks, thread, identities, np.array(self._clocks))
        for entry in (entry for own in self._blocks.entries for entry in own if entry["transfers"]):
            entry["fields"]["id"] = pack(self._writer, ids[: entry["transfers"]], as_steps=True)
            ids = ids[entry["transfers"] :]

    def _corrections(self, thread: Ints, synchronize: bool) -> list[clocks.Correction]:
        count = len(self._clock_numbers)
        if not synchronize or count < 2:
            return [clocks.Correction()] * count
        return clocks.corrections(self._blocks, np.array(self._clocks, np.int32)[thread], count)

    def complete(
        self, profile: Profile, events: Iterable[Event], synchronize: bool, notes: list[str]
    ) -> Trace:
        """The profile need have no rows yet."""
        writer, blocks = self._writer, self._blocks
        counts = trace_file.counts_of(blocks.entries)
        thread = thread_of_each(counts[:, 2])
        self._match(thread, profile.threads)
        corrections = self._corrections(thread, synchronize)
        if (largest := max(abs(each.offset) for each in corrections)) >= _NOTEWORTHY_NANOSECONDS:
            notes.append(
                f"The hosts' clocks differed by up to {largest / 1e6:,.1f} ms; the trace is "
                "corrected."
            )
        blocks.corrections = [corrections[clock] for clock in self._clocks]
        pairs = zip(blocks.corrections, self._lives, strict=True)
        lives = np.array([correct(life) for correct, life in pairs])
        blocks.origin = int(lives.min())
        document = {
            "version": trace_file.VERSION,
            "origin": blocks.origin,
            "end": int(lives.max()) - blocks.origin,
            "events": [event.as_json() for event in events],
            "counts": writer.array(counts),
            "clocks": writer.array(np.array(self._clocks, np.int32)),
            "corrections": [trace_file.write_correction(writer, each) for each in corrections],
            "blocks": writer.json(blocks.entries),
        }
        trace = trace_file.StoredTrace(blocks.reader, profile, document, lambda: blocks)
        for part, shares in causes_in(trace)._asdict().items():
            document[part] = writer.columns(shares)
        writer.close_with(document)
        return trace
