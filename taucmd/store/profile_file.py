"""How a trial keeps its profile. docs/formats.md lists the sections."""

from collections.abc import Mapping
from dataclasses import fields
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from pydantic import TypeAdapter

from taucmd.data.code import Code
from taucmd.data.columns import C
from taucmd.data.events import Event, EventRows
from taucmd.data.extremes import Extremes
from taucmd.data.functions import Function, Role
from taucmd.data.lines import Lines, SharedWork
from taucmd.data.metadata import Column, Metadata, Numbers, Texts
from taucmd.data.paths import Paths
from taucmd.data.profile import Crash, CrashFrame, Metric, Profile, Unit
from taucmd.data.rows import Rows
from taucmd.data.summaries import RegionRows, Summaries
from taucmd.data.table import Table
from taucmd.errors import TauError
from taucmd.store import axis_file, drafts, groups
from taucmd.store.array_file import Reader, Writer

VERSION = 2

# A profile's fields that are stored in groups, each with the type of its rows.
TABLES: dict[str, Any] = {
    "flat": Rows,
    "tree": Rows,
    "line_rows": Rows,
    "work_rows": Rows,
    "event_rows": EventRows,
}
SUMMARIES = ("flat", "tree", "lines", "events", "extremes", "by_role", "by_region")

_OF_LINES = {each.name for each in fields(Lines)}
_CODE = TypeAdapter(Code)


def _write_column(writer: Writer, column: Column) -> dict[str, Any]:
    entry = {"thread": writer.array(column.thread), "values": writer.array(column.values)}
    if isinstance(column, Texts):
        return {**entry, "texts": column.texts}
    return {**entry, "decimals": column.decimals}


def complete(
    writer: Writer,
    profile: Profile,
    tables: Mapping[str, list[groups.Entry]],
    courses: list[groups.Entry],
) -> None:
    """Adds all the rest to a file that has the groups of these `tables`, and of its time axis."""
    varying, axis = profile.metadata.varying, profile.axis
    writer.close_with(
        {
            "version": VERSION,
            "metrics": [(metric.name, metric.unit.value) for metric in profile.metrics],
            "threads": writer.array(profile.threads),
            "shared_metadata": profile.metadata.shared,
            "metadata": {key: _write_column(writer, column) for key, column in varying.items()},
            "functions": profile.functions,
            "paths": writer.columns(profile.paths),
            "files": profile.files,
            "lines": writer.columns(profile.lines),
            "shared_work": profile.shared_work,
            "events": [event.as_json() for event in profile.events],
            "crashes": profile.crashes,
            "depth": profile.depth,
            "notes": profile.notes,
            "summarized": profile.summarized,
            "partial": profile.is_partial,
            "axis": axis and axis_file.write(writer, axis, courses),
            "code": _CODE.dump_python(profile.code, mode="json"),
            "sources": writer.json(profile.read_sources()),
            "tables": {name: writer.json(entries) for name, entries in tables.items()},
            "summaries": {
                name: writer.columns(getattr(profile.summaries, name)) for name in SUMMARIES
            },
        }
    )


def write_to(profile: Profile, file: IO[bytes]) -> None:
    writer, count = Writer(file), len(profile.threads)
    tables = {name: groups.write_table(writer, getattr(profile, name), count) for name in TABLES}
    courses = axis_file.write_groups(writer, profile.axis) if profile.axis else []
    complete(writer, profile, tables, courses)


def write(profile: Profile, path: Path) -> None:
    with drafts.replacing(path) as file:
        write_to(profile, file)


class _StoredSummaries(Summaries):
    def __init__(self, reader: Reader, references: dict[str, Any], profile: Profile) -> None:
        super().__init__(profile)
        self._reader, self._references = reader, references

    def _read(self, name: str, kind: type[C]) -> C:
        return self._reader.columns(kind, self._references.get(name))

    @cached_property
    def flat(self) -> Rows:
        return self._read("flat", Rows)

    @cached_property
    def tree(self) -> Rows:
        return self._read("tree", Rows)

    @cached_property
    def lines(self) -> Rows:
        return self._read("lines", Rows)

    @cached_property
    def events(self) -> EventRows:
        return self._read("events", EventRows)

    @cached_property
    def extremes(self) -> Extremes:
        return self._read("extremes", Extremes)

    @cached_property
    def by_role(self) -> Rows:
        return self._read("by_role", Rows)

    @cached_property
    def by_region(self) -> RegionRows:
        return self._read("by_region", RegionRows)


def _read_column(reader: Reader, entry: dict[str, Any]) -> Column:
    thread, values = reader.array(entry["thread"]), reader.array(entry["values"])
    if "texts" in entry:
        return Texts(thread, values, entry["texts"])
    return Numbers(thread, values, entry["decimals"])


def _read_lines(reader: Reader, references: dict[str, Any]) -> Lines:
    """Not every file has the column of loops."""
    columns = {name: reader.array(at) for name, at in references.items() if name in _OF_LINES}
    return Lines(**{"loop": np.full(len(columns["line"]), -1, np.int32), **columns})


def _profile(reader: Reader, document: dict[str, Any]) -> Profile:
    threads = reader.array(document["threads"])
    varying = {key: _read_column(reader, entry) for key, entry in document["metadata"].items()}
    tables: dict[str, Any] = {
        name: Table(
            groups.StoredGroups(reader, kind, partial(reader.json, document["tables"][name]))
        )
        for name, kind in TABLES.items()
    }
    return Profile(
        metrics=[Metric(name, Unit(unit)) for name, unit in document["metrics"]],
        threads=threads,
        metadata=Metadata(len(threads), document["shared_metadata"], varying),
        functions=[Function._make((*rest, Role(role))) for *rest, role in document["functions"]],
        paths=reader.columns(Paths, document["paths"]),
        files=document["files"],
        lines=_read_lines(reader, document["lines"]),
        shared_work=[SharedWork(*each) for each in document["shared_work"]],
        events=[Event.from_json(each) for each in document["events"]],
        crashes=[
            Crash(signal, crashed, tuple(CrashFrame(*frame) for frame in stack))
            for signal, crashed, stack in document["crashes"]
        ],
        depth=document["depth"],
        notes=document["notes"],
        summarized=document["summarized"],
        is_partial=bool(document.get("partial")),
        read_axis=partial(axis_file.read, reader, axis) if (axis := document.get("axis")) else None,
        code=_CODE.validate_python(document.get("code", {})),
        read_sources=partial(reader.json, document["sources"]) if "sources" in document else dict,
        summarizer=partial(_StoredSummaries, reader, dict(document["summaries"])),
        **tables,
    )


def read(file: IO[bytes], source: str) -> Profile:
    """The profile keeps the file, and reads its rows when they are asked for."""
    reader = Reader(file, source)
    with reader.checked():
        document = reader.document()
        if document["version"] > VERSION:
            raise TauError(
                f"{source} has format {document['version']}, from a newer taucmd. Upgrade taucmd."
            )
        return _profile(reader, document)
