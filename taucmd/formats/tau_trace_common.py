"""TAU's traces: tautrace.N.C.T.trc files of records, which events.N.edf files name."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from taucmd.data.columns import Ints
from taucmd.data.trace import blocks
from taucmd.errors import TauError

RECORD = np.dtype(
    [("event", "<i4"), ("node", "<u2"), ("thread", "<u2"), ("parameter", "<i8"), ("time", "<u8")]
)
SEND_NAME, RECEIVE_NAME = "MESSAGE_SEND", "MESSAGE_RECV"

_MAX_EDF_BYTES = 256 << 20
_LAST_TIME = 2**62 // 1000
FILE_NAME = re.compile(r"(?i)tautrace\.(\d{1,5})\.(\d{1,9})\.\d+\.trc")
_DEFINITION = re.compile(r'(-?\d{1,10})\s+([^"]*?)\s+(-?\d{1,10})\s+"(.*)"\s+(\w+)')

# A message's parameter: for each field, its pieces as bit in the field, bit there, and width.
_PIECES = {
    "bytes": ((0, 0, 16), (16, 32, 10)),
    "tag": ((0, 16, 8), (8, 48, 8)),
    "peer": ((0, 24, 8), (8, 56, 8)),
    "communicator": ((0, 42, 6),),
}


def pack_message(fields: dict[str, Ints]) -> Ints:
    parameter = np.zeros(len(fields["peer"]), np.int64)
    for key, pieces in _PIECES.items():
        for source, target, width in pieces:
            parameter |= (fields[key].astype(np.int64) >> source & (1 << width) - 1) << target
    return parameter


def unpack_message(parameter: int) -> dict[str, int]:
    return {
        key: sum(
            (parameter >> target & (1 << width) - 1) << source for source, target, width in pieces
        )
        for key, pieces in _PIECES.items()
    }


class Definition(NamedTuple):
    group: str
    name: str
    kind: str
    tag: int = 0


def read_definitions(path: Path) -> dict[int, Definition]:
    if path.stat().st_size > _MAX_EDF_BYTES:
        raise TauError(f"{path} is over 256 MiB, the limit for an .edf file.")
    found = {}
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if match := _DEFINITION.fullmatch(line.strip()):
            found[int(match[1])] = Definition(match[2], match[4], match[5], int(match[3]))
        elif line.strip() and not line.startswith("#") and "dynamic_trace_events" not in line:
            raise TauError(
                f"{path}, line {number}: this is not an event's definition. Copy it again."
            )
    return found


def definitions_beside(path: Path) -> Path:
    match = FILE_NAME.fullmatch(path.name)
    names = [f"events.{match[1]}.{match[2]}.edf", f"events.{match[1]}.edf"] if match else []
    present = {entry.name.lower(): entry for entry in path.parent.iterdir()}
    for name in (*names, f"{path.stem.lower()}.edf", "tau.edf"):
        if name in present:
            return present[name]
    wanted = names[-1] if names else f"{path.stem}.edf"
    raise TauError(f"{path} needs {wanted} beside it, which names its events.")


def batches(path: Path) -> Iterator[Any]:
    with path.open("rb") as file:
        while len(records := np.fromfile(file, RECORD, blocks.BLOCK_EVENTS)):
            if records["time"].max() > _LAST_TIME:
                raise TauError(f"{path} is not a TAU trace of 24-byte, little-endian records.")
            yield records


def edf_text(rows: list[str]) -> str:
    heading = [f"{len(rows)} dynamic_trace_events", '# FunctionId Group Tag "Name Type" Parameters']
    return "\n".join([*heading, *rows, ""])
