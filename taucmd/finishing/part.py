"""A part: the raw files of some processes, reduced to one tree and sparse columns.

The processes of a run have much the same call paths. A part has each path once, as a node of its
tree, and for each thread only the numbers that it measured there.
"""

from dataclasses import dataclass
from enum import IntFlag

import numpy as np
from numpy.typing import NDArray

from taucmd.data.axis import Course
from taucmd.data.columns import Columns, Floats, Ints
from taucmd.finishing.raw import Label, Module, Process

NO_NODE = -1


class Setup(IntFlag):
    """What it takes to name a node besides its path. Each is a fact of its process."""

    OPENMP = 1  # the constructs have timers
    LIBGOMP = 2
    INTERPRETER = 8


@dataclass(frozen=True)
class Nodes(Columns):
    """A parent comes before its children."""

    path_hash: NDArray[np.uint64]  # of all the fields, here and above; the same in every part
    parent: Ints  # NO_NODE for a root, and for the mark of a throttled function
    kind: Ints
    flags: Ints
    setup: Ints
    label: Ints  # a place in the part's labels, or -1
    module: Ints  # likewise
    address: Ints  # within its module; for a script's frame, the line


@dataclass(frozen=True)
class NodeRows(Columns):
    """These come thread by thread, as do the next two."""

    node: Ints
    slot: Ints  # in the raw file, by which a trace knows it
    calls: Ints
    ticks: Ints


@dataclass(frozen=True)
class CounterRows(Columns):
    node: Ints
    values: Ints  # a column for each counter


@dataclass(frozen=True)
class ValueRows(Columns):
    """Of events."""

    node: Ints
    slot: Ints
    peer: Ints
    count: Ints
    sums: Floats  # columns: total, least, most, sum of squares
    freed: Ints  # columns: blocks, bytes


ROWS = (NodeRows, CounterRows, ValueRows)


@dataclass(frozen=True)
class Threads(Columns):
    """The threads' records. See runtime/core/format.h."""

    slot: Ints
    root: Ints  # a node, as are the next three, which can be NO_NODE
    current: Ints
    crash: Ints
    blocked_in: Ints
    last_ticks: Ints
    checked_ticks: Ints
    start_ticks: Ints
    end_ticks: Ints
    tid: Ints
    released_ticks: Ints
    trace_end_ticks: Ints
    crash_signal: Ints
    stray_wait_ticks: Ints
    running_ns: Ints
    queued_ns: Ints
    allowed: Ints  # a place in the part's CPU lists, or -1
    used: Ints
    has_timers: NDArray[np.bool_]
    sampled_ticks: Floats
    blocked_ticks: Floats
    first_rows: Ints  # a column for each of ROWS
    row_counts: Ints
    axis_rows: Ints


NODE_FIELDS = ("root", "current", "crash", "blocked_in")


@dataclass(frozen=True)
class Part:
    processes: list[Process]
    threads: Threads
    cpu_lists: list[str]
    nodes: Nodes
    labels: list[Label]
    modules: list[Module]
    rows: tuple[NodeRows, CounterRows, ValueRows]
    course: Course | None  # in ticks; see raw_axis.py
