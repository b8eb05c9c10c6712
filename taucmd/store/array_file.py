"""A file of arrays that is written in one pass and read in pieces. docs/formats.md has the layout.

An array is known by a reference, which says where it is. The file ends with a JSON document that
holds references, or references to more JSON.
"""

import json
import math
import os
import re
import shutil
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from taucmd.data.columns import C, Columns
from taucmd.errors import TauError

MAGIC = b"TAUCMDar"

_TRAILER = struct.Struct("<QQQ8s")  # the last document's offset, size and checksum, then MAGIC
_TYPE = re.compile(r"<[iu][248]|<f8|\|[biu]1")
_DAMAGE = (ValueError, KeyError, TypeError, IndexError, OverflowError, RecursionError, struct.error)

_one_at_a_time = threading.Lock()  # Threads share a file, and so its position.


class Reference(NamedTuple):
    type: str  # as numpy writes it
    shape: list[int]
    offset: int
    checksum: int


def _checksum(data: NDArray[np.uint8]) -> int:
    """The sum of its 64-bit words, and of the bytes left over."""
    whole = len(data) // 8 * 8
    return (int(data[:whole].view("<u8").sum()) + sum(data[whole:].tolist())) % 2**64


class Writer:
    def __init__(self, file: IO[bytes], size: int = 0) -> None:
        """The file has `size` bytes already, and stands at its end."""
        self.file, self.size = file, size
        if not size:
            self.bytes(MAGIC)

    def array(self, array: NDArray[Any]) -> Reference:
        array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
        data = array.reshape(-1).view(np.uint8)
        with _one_at_a_time:
            offset = self.size
            self.size += self.file.write(data.data)
        return Reference(array.dtype.str, list(array.shape), offset, _checksum(data))

    def bytes(self, data: bytes) -> Reference:
        return self.array(np.frombuffer(data, np.uint8))

    def json(self, value: Any) -> Reference:
        return self.bytes(json.dumps(value, separators=(",", ":")).encode())

    def columns(self, columns: Columns) -> dict[str, Reference]:
        return {name: self.array(column) for name, column in columns.columns().items()}

    def close_with(self, document: Any) -> None:
        _, (size,), offset, checksum = self.json(document)
        self.bytes(_TRAILER.pack(offset, size, checksum, MAGIC))
        self.file.flush()


class Reader:
    """It owns its file, and keeps it open: a trial can be finished again while it is read."""

    def __init__(self, file: IO[bytes], source: str, is_draft: bool = False) -> None:
        """A draft is still being written, so it is left standing at its end."""
        self._file, self.source, self._is_draft = file, source, is_draft
        self._size = 0

    def __del__(self) -> None:
        self._file.close()

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Whatever goes wrong with what is read inside, it is the file's fault."""
        try:
            yield
        except _DAMAGE as error:
            cause = str(error).partition("\n")[0]
            raise TauError(f"{self.source} is damaged ({cause}). Restore it from a copy.") from None

    def _bytes(self, offset: int, size: int) -> NDArray[np.uint8]:
        with _one_at_a_time:
            if offset + size > self._size:  # A draft grows.
                self._size = self._file.seek(0, os.SEEK_END)
            if not 0 <= offset <= offset + size <= self._size:
                raise ValueError("it is cut off")
            self._file.seek(offset)
            data = self._file.read(size)
            if self._is_draft:
                self._file.seek(0, os.SEEK_END)
        return np.frombuffer(data, np.uint8, size)

    def array(self, reference: Any, rows: range | None = None) -> NDArray[Any]:
        """It is read-only. The checksum is that of all rows, so a part goes unchecked."""
        with self.checked():
            kind, (count, *rest), offset, checksum = reference
            if not _TYPE.fullmatch(kind) or min((count, *rest)) < 0:
                raise ValueError("an array is of no known type")
            width = int(kind[2:]) * math.prod(rest)
            rows = range(count) if rows is None else rows
            data = self._bytes(offset + rows.start * width, len(rows) * width)
            if len(rows) == count and _checksum(data) != checksum:
                raise ValueError("a checksum is wrong")
            return np.frombuffer(data, kind).reshape(len(rows), *rest)

    def json(self, reference: Any) -> Any:
        with self.checked():
            return json.loads(self.array(reference).tobytes())

    def columns(self, kind: type[C], references: Any) -> C:
        with self.checked():
            return kind(*(self.array(references[each.name]) for each in fields(kind)))

    def document(self) -> Any:
        with self.checked():
            end = self._file.seek(0, os.SEEK_END)
            trailer = self._bytes(end - _TRAILER.size, _TRAILER.size)
            offset, size, checksum, magic = _TRAILER.unpack(trailer.tobytes())
            if magic != MAGIC:
                raise ValueError("it is cut off")
            return self.json(Reference("|u1", [size], offset, checksum))

    def copy_to(self, file: IO[bytes]) -> None:
        self._file.seek(0)
        shutil.copyfileobj(self._file, file)
