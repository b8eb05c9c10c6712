"""Merges TAU's trace files by time, with one numbering of their events. It streams."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from taucmd.data.numbering import Numbering
from taucmd.errors import TauError
from taucmd.formats.tau_trace_common import (
    RECORD,
    Definition,
    definitions_beside,
    edf_text,
    read_definitions,
)

_RECORDS_AT_ONCE = 1 << 20


class _Input:
    def __init__(self, path: Path, edf: Path, numbers: Numbering[Definition], at_once: int) -> None:
        own = read_definitions(edf)
        self._known = np.array(sorted(own), np.int64)
        self._numbers = np.array([numbers[own[event]] + 1 for event in sorted(own)], np.int32)
        self._path, self._edf, self._offset, self._at_once = path, edf, 0, at_once
        self._left = path.stat().st_size // RECORD.itemsize
        self.records = np.zeros(0, RECORD)

    def fill(self) -> int | None:
        """Returns the time up to which its records are in memory; None if all are."""
        if self._left and not len(self.records):
            records = np.fromfile(
                self._path, RECORD, min(self._at_once, self._left), offset=self._offset
            )
            self._offset, self._left = self._offset + records.nbytes, self._left - len(records)
            if not np.isin(records["event"], self._known).all():
                raise TauError(
                    f"{self._path} has events that {self._edf} does not name. Give its own .edf "
                    "with -e."
                )
            records["event"] = self._numbers[np.searchsorted(self._known, records["event"])]
            self.records = records
        return int(self.records["time"].max()) if self._left else None

    def take(self, until: int | None) -> Any:
        count = (
            len(self.records) if until is None else np.searchsorted(self._clock(), until, "right")
        )
        taken, self.records = self.records[:count], self.records[count:]
        return taken

    def _clock(self) -> Any:
        return np.maximum.accumulate(self.records["time"])


def merge_into(
    file: IO[bytes], traces: Sequence[Path], edfs: Sequence[Path], from_zero: bool
) -> str:
    """Returns the text of the merged .edf."""
    numbers: Numbering[Definition] = Numbering()
    at_once, origin = max(256, _RECORDS_AT_ONCE // len(traces)), None
    inputs = [
        _Input(*pair, numbers, at_once)
        for pair in zip(traces, edfs or map(definitions_beside, traces), strict=True)
    ]
    while True:
        until = min((time for each in inputs if (time := each.fill()) is not None), default=None)
        parts = [each.take(until) for each in inputs]
        # A thread's own order is kept, even where its clock steps back.
        clock = np.concatenate([np.maximum.accumulate(part["time"]) for part in parts])
        records = np.concatenate(parts)[np.argsort(clock, kind="stable")]
        if from_zero and len(records):
            origin = records["time"].min() if origin is None else origin
            records["time"] = np.maximum(records["time"], origin) - origin
        file.write(records.tobytes())
        if until is None:
            return edf_text(
                [f'{n + 1} {d.group} {d.tag} "{d.name}" {d.kind}' for d, n in numbers.items()]
            )


def merge(
    traces: Sequence[Path],
    output: Path,
    edf: Path,
    edfs: Sequence[Path] = (),
    from_zero: bool = False,
) -> None:
    draft = output.with_name(f".{output.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            definitions = merge_into(file, traces, edfs, from_zero)
        edf.write_text(definitions, encoding="utf-8")
        draft.replace(output)
    finally:
        draft.unlink(missing_ok=True)
