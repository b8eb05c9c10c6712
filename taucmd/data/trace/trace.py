"""A trace. Its threads and paths are those of the profile that it goes with."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import IO

import numpy as np

from taucmd.data.columns import Ints
from taucmd.data.events import Event
from taucmd.data.profile import Profile
from taucmd.data.trace.blocks import COLLECTIVE, SEND, VALUE, Block
from taucmd.data.trace.shares import Causes
from taucmd.progress import tracked


def thread_of_each(counts: Ints) -> Ints:
    """Of rows that come thread by thread, so many from each."""
    return np.repeat(np.arange(len(counts), dtype=np.min_scalar_type(-len(counts))), counts)


class Trace(ABC):
    """Times are nanoseconds since `origin`, which is since the epoch."""

    file_name: str
    profile: Profile
    origin: int
    end: int
    events: list[Event]  # that its VALUE events are of
    intervals: Ints | None = None  # the times whose waits count, if not all; see data/intervals.py
    # For each thread:
    block_counts: Ints
    event_counts: Ints
    transfer_counts: Ints

    @abstractmethod
    def blocks(self, thread: int, with_transfers: bool = True) -> Iterator[Block]: ...

    @abstractmethod
    def __getitem__(self, field: str, /) -> Ints:
        """A field of all its transfers. The array's type may be narrow."""

    @abstractmethod
    def copy_to(self, file: IO[bytes]) -> None: ...

    @cached_property
    def causes(self) -> Causes:
        from taucmd.data.trace.causes import causes_in

        return causes_in(self)

    @property
    def event_count(self) -> int:
        return int(self.event_counts.sum())

    def transfer_threads(self) -> Ints:
        return thread_of_each(self.transfer_counts)

    def each_block(
        self, doing: str, threads: Iterable[int] | None = None, with_transfers: bool = True
    ) -> Iterator[tuple[int, Block]]:
        """Thread by thread, with a progress bar."""
        chosen = list(range(len(self.block_counts)) if threads is None else threads)
        pairs = ((t, block) for t in chosen for block in self.blocks(t, with_transfers))
        return tracked(pairs, int(self.block_counts[chosen].sum()), doing)

    def check_events(self, block: Block, transfers: int) -> None:
        """Raises ValueError if a block that was read does not go with this trace."""
        paths, is_value = len(self.profile.paths), block.kind == VALUE
        if (
            min(block.item.min(), block.within.min(), block.kind.min()) < 0
            or block.kind.max() > COLLECTIVE
            or block.within.max() >= paths
            or ((block.item >= paths) & ~is_value).any()
            or ((block.item >= len(self.events)) & is_value).any()
            or np.count_nonzero(is_value) != len(block.values)
            or np.count_nonzero(block.kind >= SEND) != transfers
        ):
            raise ValueError("an event is out of range")

    def check_field(self, field: str, values: Ints) -> None:
        """The same for a field of transfers."""
        limits = {"path": (0, len(self.profile.paths)), "id": (-1, int(self.transfer_counts.sum()))}
        if field in limits and len(values):
            least, count = limits[field]
            if not least <= int(values.min()) <= int(values.max()) < count:
                raise ValueError("a message is out of range")
