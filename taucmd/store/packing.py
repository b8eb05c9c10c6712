"""A column of integers in few bytes.

The least value is taken off all of them. What is left is split into planes of first bytes, second
bytes and so on. The higher planes are nearly all 0, and so compress quickly.
"""

from typing import Any, NamedTuple

import numpy as np
import zstandard

from taucmd.data.columns import Ints
from taucmd.store.array_file import Reader, Writer


class Packed(NamedTuple):
    start: int | None  # if given, the values are the steps from each number to the next, from this
    least: int
    planes: int
    reference: Any  # of the compressed planes; None if there are none


def pack(writer: Writer, values: Ints, as_steps: bool = False) -> Packed:
    """There must be at least one."""
    start = int(values[0]) if as_steps else None
    if as_steps:
        steps = np.zeros(len(values), np.int64)
        np.subtract(values[1:], values[:-1], out=steps[1:], dtype=np.int64)
        values = steps
    least = int(values.min())
    count = -(-(int(values.max()) - least).bit_length() // 8)
    if not count:
        return Packed(start, least, 0, None)
    rest = (values - values.dtype.type(least)).astype(np.min_scalar_type(256**count - 1))
    planes = np.empty((count, len(values)), np.uint8)
    for plane in planes:
        plane[:] = rest
        rest >>= 8
    compressed = zstandard.ZstdCompressor(level=1).compress(planes.data)
    return Packed(start, least, count, writer.bytes(compressed))


def unpack(reader: Reader, packed: Any, count: int) -> Ints:
    """Their type is the narrowest that is sure to hold them, and int64 for steps."""
    start, least, planes, reference = packed
    if not 0 <= planes <= 8:
        raise ValueError("a column is too wide")
    largest = min(max(abs(least), abs(least + 256**planes)), 2**63 - 1)
    kind = np.int64 if start is not None else np.min_scalar_type(-largest - 1)
    rest = np.zeros(count, np.min_scalar_type(256**planes - 1))
    if planes:
        try:
            with zstandard.ZstdDecompressor().stream_reader(reader.array(reference).data) as stream:
                data = stream.read(planes * count)
        except zstandard.ZstdError as error:
            raise ValueError(str(error)) from None
        for plane in np.frombuffer(data, np.uint8).reshape(planes, count)[::-1]:
            rest <<= 8
            rest |= plane
    values = rest.astype(kind)
    values += least
    if start is not None:
        values[0] += start
        np.cumsum(values, out=values)
    return values
