"""How a profile's file keeps its time axis. docs/formats.md lists the sections."""

from dataclasses import fields
from functools import partial
from typing import Any

import numpy as np

from taucmd.data.axis import COURSE_TABLES, Axis, Course, EventTargets, Extents, Group, Parts
from taucmd.data.columns import C, Columns
from taucmd.data.profile import Profile
from taucmd.data.targets import Extras, Plan, Targets
from taucmd.store import packing
from taucmd.store.array_file import Reader, Writer

Entry = dict[str, Any]

_RISING = ("thread", "slice", "number", "start", "end")  # These are packed as steps.
_OF_FLOATS = ("total", "least", "most", "variance", "cost_inside", "cost_outside")
_MOST_ROWS = 1 << 27


def _pack(writer: Writer, table: Columns) -> Entry:
    entry: Entry = {"rows": len(table)}
    for name, column in table.columns().items() if len(table) else ():
        if name in _OF_FLOATS:
            column = np.ascontiguousarray(column, "<f8").view("<u4")
        entry[name] = packing.pack(writer, column.astype(np.int64), name in _RISING)
    return entry


def _unpack(reader: Reader, kind: type[C], entry: Entry) -> C:
    if not 0 <= (count := entry["rows"]) < _MOST_ROWS:
        raise ValueError("a table of its time axis is too long")
    columns = []
    for name in (each.name for each in fields(kind)):
        if name in _OF_FLOATS:
            halves = packing.unpack(reader, entry[name], 2 * count) if count else np.zeros(0)
            columns.append(halves.astype("<u4").view("<f8"))
        else:
            column = packing.unpack(reader, entry[name], count) if count else np.zeros(0)
            columns.append(column.astype(np.int64, copy=False))
    return kind(*columns)


def write_course(writer: Writer, threads: range, course: Course) -> Entry:
    tables = {name: _pack(writer, rows) for name, rows in course._asdict().items()}
    return {"threads": [threads.start, threads.stop], **tables}


def read_course(reader: Reader, entry: Entry) -> Course:
    with reader.checked():
        named = zip(Course._fields, COURSE_TABLES, strict=True)
        return Course._make(_unpack(reader, kind, entry[name]) for name, kind in named)


def group_of(reader: Reader, entry: Entry) -> Group:
    return Group(range(*entry["threads"]), partial(read_course, reader, entry))


def write_groups(writer: Writer, axis: Axis) -> list[Entry]:
    return [write_course(writer, group.threads, group.read()) for group in axis.groups]


def write(writer: Writer, axis: Axis, groups: list[Entry]) -> Any:
    """Adds the rest to a file that has these groups, and gives the reference to it all."""
    plan = axis.plan
    return writer.json(
        {
            "targets": _pack(writer, plan.targets),
            "extras": plan.extras,
            "counter_units": plan.counter_units,
            "compensate": plan.compensate,
            "events": _pack(writer, axis.events),
            "extents": _pack(writer, axis.extents),
            "parts": _pack(writer, axis.parts),
            "threads": writer.array(axis.threads),
            "groups": groups,
        }
    )


def read(reader: Reader, reference: Any, profile: Profile) -> Axis:
    with reader.checked():
        document = reader.json(reference)
        plan = Plan(
            _unpack(reader, Targets, document["targets"]),
            Extras(*document["extras"]),
            profile.paths,
            len(profile.lines),
            len(profile.shared_work),
            [float(unit) for unit in document["counter_units"]],
            bool(document["compensate"]),
        )
        return Axis(
            plan,
            _unpack(reader, EventTargets, document["events"]),
            _unpack(reader, Extents, document["extents"]),
            _unpack(reader, Parts, document["parts"]),
            [group_of(reader, entry) for entry in document["groups"]],
            reader.array(document["threads"]),
        )
