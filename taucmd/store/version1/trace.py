"""A trace of format 1: a zip file with a JSON header, and two members for each block."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from taucmd.data.columns import Ints
from taucmd.data.profile import Profile
from taucmd.data.trace.blocks import TRANSFER, Block, TimerStack, Transfers
from taucmd.data.trace.trace import Trace
from taucmd.errors import TauError
from taucmd.formats.spelling.events import parse_label
from taucmd.store import version1

_MAX_MEMBER_BYTES = 256 << 20
# In planes of first bytes, second bytes and so on: 8 of time since the last event, 4 of item, and 1
# of kind. The values follow.
_EVENT_BYTES = 13


class ZippedTrace(Trace):
    file_name = version1.TRACE

    def __init__(self, file: IO[bytes], source: str, profile: Profile) -> None:
        self.profile, self._file, self._source = profile, file, source
        with self._checked():
            self._archive = zipfile.ZipFile(file)
            header = json.loads(self._member("header.json"))
            self.origin, self.end = int(header["origin"]), int(header["end"])
            self.events = [parse_label(str(name)) for name in header["names"]]
            self._sizes = [[(int(a), int(b)) for a, b in sizes] for sizes in header["blocks"]]
            if len(self._sizes) != len(profile.threads):
                raise ValueError("its threads are not the profile's")
        self.block_counts = np.array([len(sizes) for sizes in self._sizes])
        self.event_counts = np.array([sum(events for events, _ in own) for own in self._sizes])
        self.transfer_counts = np.array([sum(count for _, count in own) for own in self._sizes])

    @contextmanager
    def _checked(self) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, TypeError, EOFError) as error:
            raise TauError(
                f"the trace in {self._source} is damaged ({error}). Restore it from a copy."
            ) from None

    def _member(self, name: str) -> bytes:
        if self._archive.getinfo(name).file_size > _MAX_MEMBER_BYTES:
            raise ValueError("a block is over 256 MiB")
        return self._archive.read(name)

    def _transfers(self, thread: int, number: int) -> Transfers:
        count = self._sizes[thread][number][1]
        data = self._member(f"{thread}/{number}.transfers") if count else b""
        found = np.frombuffer(data, TRANSFER, count)
        for field in ("path", "id"):
            self.check_field(field, found[field])
        return found

    def _block(self, thread: int, number: int, stack: TimerStack) -> Block:
        count, data = self._sizes[thread][number][0], self._member(f"{thread}/{number}.events")
        planes = np.frombuffer(data, np.uint8, count * _EVENT_BYTES).reshape(_EVENT_BYTES, count)
        time = np.cumsum(planes[:8].T.copy().view("<i8").ravel())
        item, kind = planes[8:12].T.copy().view("<i4").ravel(), planes[12]
        within = np.maximum(stack.follow(time, kind, item).before, 0)
        values = np.frombuffer(data, "<f8", offset=count * _EVENT_BYTES)
        block = Block(time, kind, item, within, values, self._transfers(thread, number))
        self.check_events(block, len(block.transfers))
        return block

    def blocks(self, thread: int, with_transfers: bool = True) -> Iterator[Block]:
        stack = TimerStack()
        for number in range(len(self._sizes[thread])):
            with self._checked():
                block = self._block(thread, number, stack)
            yield block

    def __getitem__(self, field: str, /) -> Ints:
        places = ((t, n) for t, sizes in enumerate(self._sizes) for n in range(len(sizes)))
        with self._checked():
            return np.concatenate([self._transfers(*place)[field].copy() for place in places])

    def copy_to(self, file: IO[bytes]) -> None:
        self._file.seek(0)
        shutil.copyfileobj(self._file, file)

    def __del__(self) -> None:
        self._file.close()
