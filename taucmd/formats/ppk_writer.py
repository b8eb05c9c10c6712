"""Writes ParaProf's packed profiles, in version 2. ppk.py reads them."""

import gzip
import struct
from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np

from taucmd.data.numbering import Numbering
from taucmd.formats.ppk import EVENT, MAGIC, row_type
from taucmd.formats.tau_common import each_thread
from taucmd.formats.timers import Timers, one_line


def _counts(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}i", *numbers)


def _text(text: str) -> bytes:
    """Java's UTF-8: each UTF-16 unit by itself, after a length of 16 bits."""
    units = np.frombuffer(one_line(text).encode("utf-16-le"), "<u2")[:21845].tolist()
    data = "".join(map(chr, units)).encode(errors="surrogatepass")
    return len(data).to_bytes(2, "big") + data


def _texts(texts: Collection[str]) -> bytes:
    return _counts(len(texts)) + b"".join(map(_text, texts))


def _pairs(pairs: Mapping[str, str]) -> bytes:
    return _counts(len(pairs)) + b"".join(_text(key) + _text(value) for key, value in pairs.items())


def write(timers: Timers, path: Path) -> None:
    identities, groups = timers.threads.tolist(), Numbering[str]()
    own = zip(identities, timers.metadata.by_thread, strict=True)
    header = _counts(0) + _pairs(timers.metadata.shared) + _counts(len(identities))
    header += b"".join(_counts(*identity) + _pairs(pairs) for identity, pairs in own)
    members = [[groups[g.strip()] for g in each.split("|") if g.strip()] for each in timers.groups]
    with gzip.open(path, "wb") as file:
        file.write(
            MAGIC + _counts(2, 1, len(header)) + header + _texts(timers.metrics) + _texts(groups)
        )
        file.write(_counts(len(timers.names)))
        for name, numbers in zip(timers.names, members, strict=True):
            file.write(_text(name) + _counts(len(numbers), *numbers))
        file.write(_texts(timers.events.names) + _counts(len(identities)))
        for thread in each_thread(timers):
            rows = np.zeros(len(thread.rows), row_type(len(timers.metrics)))
            rows["item"], rows["values"] = thread.rows.item, thread.rows.values()
            file.write(_counts(*identities[thread.index], len(rows)) + rows.tobytes())
            file.write(_counts(len(thread.events)))
            for item, (count, most, least, *rest) in thread.events:
                file.write(EVENT.pack(item, min(round(count), 2**31 - 1), least, most, *rest))
