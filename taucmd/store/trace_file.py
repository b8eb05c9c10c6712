"""How a trial keeps its trace: a zip file of compressed blocks, and a JSON header.

Its threads and paths are those of the profile beside it. docs/formats.md has the layout.
"""

import json
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from taucmd.data.profile import Profile
from taucmd.data.rows import Ints
from taucmd.data.trace.blocks import COLLECTIVE, SEND, TRANSFER, VALUE, Block, Transfers
from taucmd.errors import TauError
from taucmd.progress import tracked

NAME = "trace.zip"
VERSION = 1

_HEADER = "header.json"
_MAX_MEMBER_BYTES = 256 << 20
_EVENT_BYTES = 13  # 8 of time since the last one, 4 of item, 1 of kind


def _planes(array: Ints, kind: str) -> bytes:
    """All first bytes, then all second bytes, and so on. Most are 0, and so compress quickly."""
    return array.astype(kind).view(np.uint8).reshape(len(array), -1).T.tobytes()


def write(
    file: IO[bytes], threads: Iterable[Iterable[Block]], names: Iterable[str], origin: int
) -> None:
    index, end = [], 0
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for thread, blocks in enumerate(threads):
            sizes: list[tuple[int, int]] = []
            for block in (block for block in blocks if len(block.time)):
                name = f"{thread}/{len(sizes)}"
                events = _planes(np.diff(block.time, prepend=0), "<i8") + _planes(block.item, "<i4")
                values = block.values.astype("<f8").tobytes()
                archive.writestr(f"{name}.events", events + _planes(block.kind, "u1") + values)
                if len(block.transfers):
                    archive.writestr(f"{name}.transfers", block.transfers.tobytes())
                sizes.append((len(block.time), len(block.transfers)))
                end = max(end, int(block.time[-1]))
            index.append(sizes)
        header = {
            "version": VERSION,
            "origin": origin,
            "end": end,
            "names": [*names],
            "blocks": index,
        }
        archive.writestr(_HEADER, json.dumps(header))


class Trace:
    """Times are nanoseconds since `origin`, which is since the epoch."""

    def __init__(self, file: IO[bytes], profile: Profile, source: str) -> None:
        self.profile, self._file, self._source = profile, file, source
        with self._checked():
            self._archive = zipfile.ZipFile(file)
            header = json.loads(self._member(_HEADER))
            if header["version"] > VERSION:
                raise TauError(f"{source} has a trace from a newer taucmd. Upgrade taucmd.")
            self.origin, self.end = int(header["origin"]), int(header["end"])
            self.names = [str(name) for name in header["names"]]  # of VALUE events
            self._sizes = [[(int(a), int(b)) for a, b in sizes] for sizes in header["blocks"]]
            if len(self._sizes) != len(profile.threads):
                raise ValueError("its threads are not the profile's")
        self.event_counts = [sum(events for events, _ in sizes) for sizes in self._sizes]
        self.transfer_count = sum(count for sizes in self._sizes for _, count in sizes)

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
        data = (
            self._member(f"{thread}/{number}.transfers") if self._sizes[thread][number][1] else b""
        )
        found = np.frombuffer(data, TRANSFER)
        paths, ids = found["path"], found["id"]
        if ((paths < 0) | (paths >= len(self.profile.paths)) | (ids >= self.transfer_count)).any():
            raise ValueError("a message is out of range")
        return found

    def _block(self, thread: int, number: int) -> Block:
        count, data = self._sizes[thread][number][0], self._member(f"{thread}/{number}.events")
        planes = np.frombuffer(data, np.uint8, count * _EVENT_BYTES).reshape(_EVENT_BYTES, count)
        time = np.cumsum(planes[:8].T.copy().view("<i8").ravel())
        item, kind = planes[8:12].T.copy().view("<i4").ravel(), planes[12]
        values = np.frombuffer(data, "<f8", offset=count * _EVENT_BYTES)
        block = Block(time, kind, item, values, self._transfers(thread, number))
        limit = np.where(kind == VALUE, len(self.names), len(self.profile.paths))
        counts = [np.count_nonzero(kind == VALUE), np.count_nonzero(kind >= SEND)]
        if ((item < 0) | (item >= limit) | (kind > COLLECTIVE)).any() or counts != [
            len(values),
            len(block.transfers),
        ]:
            raise ValueError("an event is out of range")
        return block

    def blocks(self, thread: int) -> Iterator[Block]:
        for number in range(len(self._sizes[thread])):
            with self._checked():
                block = self._block(thread, number)
            yield block

    def each_block(
        self, doing: str, threads: Iterable[int] | None = None
    ) -> Iterator[tuple[int, Block]]:
        """Thread by thread, with a progress bar."""
        chosen = list(range(len(self._sizes)) if threads is None else threads)
        pairs = ((thread, block) for thread in chosen for block in self.blocks(thread))
        return tracked(pairs, sum(len(self._sizes[thread]) for thread in chosen), doing)

    def transfers(self) -> tuple[Transfers, Ints]:
        """All of them, and the thread of each."""
        with self._checked():
            places = [(t, n) for t, sizes in enumerate(self._sizes) for n in range(len(sizes))]
            parts = [self._transfers(*place) for place in places]
        threads = np.repeat([thread for thread, _ in places], [len(part) for part in parts])
        return np.concatenate(parts), threads

    def copy_to(self, file: IO[bytes]) -> None:
        self._file.seek(0)
        shutil.copyfileobj(self._file, file)

    def __del__(self) -> None:
        self._file.close()


def open_if_any(path: Path, profile: Profile | None) -> Trace | None:
    return Trace(path.open("rb"), profile, str(path)) if profile and path.exists() else None
