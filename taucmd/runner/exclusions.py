"""Tells the runtime which functions a selection file leaves out, so that they cost nothing. Those
that it is not told of, as in libraries, are left out when the trial is finished."""

import os
import struct
from collections.abc import Iterable
from pathlib import Path

from taucmd import select_file
from taucmd.data.record import TrialRecord
from taucmd.model.measurement import Measurement
from taucmd.toolchain import executables


def of_small_functions(paths: Iterable[str], least: int) -> str:
    """A selection file's text that leaves out the functions of fewer instructions than `least`."""
    from taucmd.finishing import symbols

    names = sorted(
        {
            name
            for path in paths
            if least
            for name in symbols.smaller_than(path, least)
            if name != "main"
        }
    )
    lines = ["", "BEGIN_EXCLUDE_LIST", *(f'"{name}"' for name in names), "END_EXCLUDE_LIST", ""]
    return "\n".join(lines) if names else ""


def selection_for(measurement: Measurement, command: list[str]) -> str:
    text = select_file.read_text(measurement.select_file) if measurement.select_file else ""
    select_file.parse(text, measurement.select_file)
    for word, executable in (
        executables.named_in(command).items() if measurement.instruments else ()
    ):
        least = measurement.min_instructions or executable.min_instructions
        text += of_small_functions(
            [executables.path_of(word)] if executable.built_for else [], least
        )
    return text


def write(about: TrialRecord, raw_folder: Path) -> None:
    """runtime/compiler/excluded.c reads these files."""
    from taucmd.finishing import symbols

    selection = select_file.parse(about.selection, "the selection file")
    for word, executable in executables.named_in(about.command).items():
        if executable.built_for:
            path = executables.path_of(word)
            ranges = (
                struct.pack("=QQ", start, end)
                for start, end, function in symbols.functions_in(path)
                if not selection.keeps(function.name, function.file, function.symbol)
            )
            file = os.stat(path)
            (raw_folder / f"{file.st_ino}-{int(file.st_mtime)}.excluded").write_bytes(
                b"".join(ranges)
            )
