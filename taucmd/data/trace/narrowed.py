"""A trace whose waits and critical path are those of a part of its run."""

from collections.abc import Iterator
from functools import cached_property
from typing import IO

from taucmd.data.columns import Flags, Ints
from taucmd.data.profile import Profile
from taucmd.data.trace.blocks import Block
from taucmd.data.trace.shares import Causes
from taucmd.data.trace.trace import Trace


class NarrowedTrace(Trace):
    """It still has all events."""

    def __init__(
        self, whole: Trace, profile: Profile, intervals: Ints | None, on_paths: Flags | None = None
    ) -> None:
        self._whole, self._on_paths = whole, on_paths
        self.profile, self.intervals = profile, intervals
        self.file_name, self.origin, self.end = whole.file_name, whole.origin, whole.end
        self.events, self.block_counts = whole.events, whole.block_counts
        self.event_counts, self.transfer_counts = whole.event_counts, whole.transfer_counts

    def blocks(self, thread: int, with_transfers: bool = True) -> Iterator[Block]:
        return self._whole.blocks(thread, with_transfers)

    def __getitem__(self, field: str, /) -> Ints:
        return self._whole[field]

    def copy_to(self, file: IO[bytes]) -> None:
        self._whole.copy_to(file)

    @cached_property
    def causes(self) -> Causes:
        from taucmd.data.trace.causes import causes_in

        found = self._whole.causes if self.intervals is None else causes_in(self)
        if self._on_paths is None:
            return found
        return Causes._make(shares.where(self._on_paths[shares.item]) for shares in found)
