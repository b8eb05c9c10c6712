"""Reads ParaProf's packed profiles: a gzipped Java DataOutputStream, of version 1 or 2."""

import gzip
import struct
import zlib
from pathlib import Path

import numpy as np

from taucmd.data.metadata import Metadata
from taucmd.data.rows import Rows
from taucmd.errors import TauError
from taucmd.formats.spelling.events import NamedEvents
from taucmd.formats.timers import Timers
from taucmd.progress import tracked

MAX_UNPACKED_BYTES = 2 << 30

MAGIC = "PPK".encode("utf-16-be")
_NEWEST = 2
EVENT = struct.Struct(">iidddd")  # id, count, minimum, maximum, mean, sum of squares

Identity = tuple[int, int, int]


def row_type(metrics: int) -> np.dtype[np.void]:
    return np.dtype([("item", ">u4"), ("values", ">f8", 2 + 2 * metrics)])


class _Stream:
    def __init__(self, file: gzip.GzipFile) -> None:
        self._file, self.position = file, 0

    def take(self, size: int) -> bytes:
        if self.position + size > MAX_UNPACKED_BYTES:
            raise ValueError("it unpacks to more than 2 GiB, the limit")
        if len(data := self._file.read(size)) < size:
            raise EOFError
        self.position += size
        return data

    def count(self) -> int:
        if (number := int.from_bytes(self.take(4), "big", signed=True)) < 0:
            raise ValueError("a count is negative")
        return number

    def text(self) -> str:
        """Java's UTF-8 writes a character past U+FFFF as two surrogates."""
        units = self.take(int.from_bytes(self.take(2), "big")).decode(errors="surrogatepass")
        return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

    def texts(self) -> list[str]:
        return [self.text() for _ in range(self.count())]

    def pairs(self) -> dict[str, str]:
        return {self.text(): self.text() for _ in range(self.count())}

    def identity(self) -> Identity:
        return self.count(), self.count(), self.count()


def _metadata(stream: _Stream) -> tuple[dict[str, str], dict[Identity, dict[str, str]]]:
    if stream.take(len(MAGIC)) != MAGIC:
        raise ValueError("it does not start with PPK")
    version, oldest_reader = stream.count(), stream.count()
    if oldest_reader > _NEWEST:
        raise ValueError(f"it has version {version}, and taucmd reads up to {_NEWEST}")
    if version >= 2:
        stream.count()  # the size of all this, for readers of version 1 to skip
    stream.take(stream.count())
    if version < 2:
        return {}, {}
    return stream.pairs(), {stream.identity(): stream.pairs() for _ in range(stream.count())}


def _timers(stream: _Stream) -> Timers:
    shared, own = _metadata(stream)
    metrics, known_groups = stream.texts(), stream.texts()
    names, groups = [], []
    for _ in range(stream.count()):
        names.append(stream.text())
        groups.append("|".join(known_groups[stream.count()] for _ in range(stream.count())))
    event_names = stream.texts()
    row = row_type(len(metrics))
    threads, parts, events = [], [], []
    count = stream.count()
    for thread in tracked(range(count), count, "Reading"):
        threads.append(stream.identity())
        rows = np.frombuffer(stream.take(stream.count() * row.itemsize), row)
        if (rows["item"] >= len(names)).any():
            raise ValueError("a row names no function")
        # A derived metric can be 0/0.
        table = np.column_stack([np.full(len(rows), thread), rows["item"], rows["values"]])
        parts.append(Rows.of(np.nan_to_num(table, posinf=0, neginf=0), len(metrics)))
        for item, n, least, most, *rest in EVENT.iter_unpack(
            stream.take(stream.count() * EVENT.size)
        ):
            events.append((thread, event_names[item], [n, most, least, *rest]))
    if not parts or not metrics:
        raise ValueError("it holds no measurements")
    metadata = Metadata.of([{**shared, **own.get(identity, {})} for identity in threads])
    identities = np.array(threads, np.int32)
    return Timers(
        metrics, identities, names, groups, Rows.joined(parts), NamedEvents.of(events), metadata
    )


def read(path: Path) -> Timers:
    with gzip.GzipFile(path) as file:
        stream = _Stream(file)
        try:
            return _timers(stream)
        except EOFError:
            cause = f"it is cut off after {stream.position:,} unpacked bytes"
        except (ValueError, IndexError, gzip.BadGzipFile, zlib.error) as error:
            cause = str(error)
    raise TauError(f"cannot read {path} as a ParaProf packed profile: {cause}. Pack it again.")
