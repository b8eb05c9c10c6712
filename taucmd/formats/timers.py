"""What all of TAU's profile formats hold: rows of named timers, call paths and samples mixed."""

import re
from dataclasses import dataclass, field

import numpy as np

from taucmd.data.columns import Floats, Ints
from taucmd.data.functions import Function
from taucmd.data.metadata import Metadata
from taucmd.data.rows import Rows
from taucmd.formats.spelling import ARROW
from taucmd.formats.spelling.events import NamedEvents
from taucmd.formats.spelling.metrics import metric_named

SAMPLE, UNWIND, CONTEXT = "[SAMPLE] ", "[UNWIND] ", "[CONTEXT] "
CALL_SITE = "[CALLSITE] "
THROTTLED = " [THROTTLED]"


@dataclass(frozen=True)
class Timers:
    metrics: list[str]
    threads: Ints
    names: list[str]
    groups: list[str]
    rows: Rows  # by name; times in microseconds
    events: NamedEvents
    metadata: Metadata
    notes: list[str] = field(default_factory=list)
    # For TAU's summary format: how many threads it stands for. Threads 0 to 3 of `rows` are
    # then their total, minimum, maximum and deviation.
    summarized: int = 0


def file_units(metrics: list[str]) -> Floats:
    """What a profile's values are multiplied by in TAU's files."""
    return np.array([1e6 if metric_named(metric).is_time else 1 for metric in metrics], np.float64)


def one_line(text: str) -> str:
    """Without what would end a row, or is not allowed in XML."""
    return re.sub("[\0-\x1f\ud800-\udfff\ufffe\uffff]", " ", text)


def timer_name(function: Function) -> str:
    if function.is_mpi:
        return function.name + ("()  " if function.name.startswith("MPI_") else "  ")
    location = f" [{{{function.file}}} {{{function.line},0}}]" if function.file else ""
    return one_line(function.name.replace(ARROW, " -> ") + location)


def unreadable_notes(problems: list[str]) -> list[str]:
    """One bad file must not hide the others, nor a thousand bad ones the first."""
    notes = [f"{problem} It is left out." for problem in problems[:3]]
    return notes + [f"{len(problems) - 3:,} more files are left out too."] * (len(problems) > 3)
