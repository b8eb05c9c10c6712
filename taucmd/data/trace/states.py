"""A thread's time as spans, each with the timer that was innermost in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from taucmd.data.columns import Ints
from taucmd.data.trace.blocks import Block


@dataclass(frozen=True)
class Spans:
    """One for each event of a block: from the event before it."""

    thread: int
    block: Block
    bounds: Ints  # one more than there are spans

    @property
    def start(self) -> Ints:
        return self.bounds[:-1]

    @property
    def path(self) -> Ints:
        return self.block.within


def spans(blocks: Iterable[tuple[int, Block]]) -> Iterator[Spans]:
    current = -1
    for thread, block in blocks:
        if thread != current:
            current, last = thread, block.time[:1]
        yield Spans(thread, block, np.concatenate([last, block.time]))
        last = block.time[-1:]
