"""From each thread's own events to one trace: messages are matched, and clocks brought together.

Events pass through a block at a time. Only the transfers are all in memory at once.
"""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np

from taucmd.data.profile import Numbering
from taucmd.data.rows import Ints
from taucmd.data.trace import clocks, matching
from taucmd.data.trace.blocks import TIMES, TRANSFER, Block
from taucmd.progress import tracked
from taucmd.store import trace_file


@dataclass(frozen=True)
class Source:
    """One thread. Its blocks start with the ENTER of its root, and end with that one's LEAVE."""

    rank: int
    context: int
    clock: Hashable
    has_transfers: bool
    blocks: Callable[[], Iterator[Block]]  # times are since the epoch, by its own clock


def _settled(source: Source, ids: Ints, correct: clocks.Correction, origin: int) -> Iterator[Block]:
    for block in source.blocks():
        transfers = block.transfers.copy()
        transfers["id"], ids = ids[: len(transfers)], ids[len(transfers) :]
        for key in TIMES:
            transfers[key] = correct(transfers[key]) - origin
        yield replace(block, time=correct(block.time) - origin, transfers=transfers)


def write(
    sources: list[Source],
    names: Iterable[str],
    file: IO[bytes],
    synchronize: bool,
    notes: list[str],
) -> None:
    none = np.zeros(0, TRANSFER)
    own = [
        np.concatenate([none, *(block.transfers for block in s.blocks())])
        if s.has_transfers
        else none
        for s in tracked(sources, len(sources), "Matching messages")
    ]
    counts, numbers = [len(each) for each in own], Numbering[Hashable]()
    transfers = np.concatenate(own)
    del own
    columns = np.array([(s.rank, s.context, numbers[s.clock]) for s in sources], np.int32)
    rank, context, clock = np.repeat(columns, counts, axis=0).T
    transfers["id"] = matching.match(transfers, rank, context)
    # On one clock, a receive that ends before its send begins had another: threads raced for it.
    sends, receives = matching.messages(transfers)
    wrong = (clock[sends] == clock[receives]) & (
        transfers["end"][receives] < transfers["begin"][sends]
    )
    transfers["id"][np.concatenate([sends[wrong], receives[wrong]])] = -1

    corrections = clocks.corrections(transfers if synchronize else none, clock, len(numbers))
    by_thread = [corrections[numbers[source.clock]] for source in sources]
    origin = min(int(c(next(s.blocks()).time)[0]) for s, c in zip(sources, by_thread, strict=True))
    if (largest := max(abs(each.offset) for each in corrections)) >= 1e6:
        notes.append(
            f"The hosts' clocks differed by up to {largest / 1e6:,.1f} ms; the trace is corrected."
        )
    ids = np.split(transfers["id"].copy(), np.cumsum(counts)[:-1])
    del transfers
    threads = (_settled(*each, origin) for each in zip(sources, ids, by_thread, strict=True))
    trace_file.write(file, tracked(threads, len(sources), "Storing the trace"), names, origin)


def store(
    sources: list[Source], names: Iterable[str], path: Path, synchronize: bool, notes: list[str]
) -> None:
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            write(sources, names, file, synchronize, notes)
        draft.replace(path)
    except ValueError as error:
        notes.append(f"The trace is damaged, and is left out: {error}.")
    finally:
        draft.unlink(missing_ok=True)
