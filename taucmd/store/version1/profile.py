"""A profile of format 1: numpy arrays and a JSON header in one uncompressed .npz file.

It kept what an event or a function is in TAU's spelling of its name.
"""

import json
import zipfile
from dataclasses import replace
from typing import IO, Any

import numpy as np

from taucmd.data.functions import Function
from taucmd.data.lines import Line, Lines, SharedWork, Site
from taucmd.data.metadata import Metadata
from taucmd.data.paths import Paths
from taucmd.data.profile import Profile
from taucmd.data.rows import Rows
from taucmd.data.summaries import with_stated_extremes
from taucmd.data.table import Table
from taucmd.errors import TauError
from taucmd.formats.spelling.crashes import crashes_in
from taucmd.formats.spelling.events import NamedEvents
from taucmd.formats.spelling.metrics import metric_named
from taucmd.formats.spelling.roles import role_of

_COLUMNS = ("thread", "item", "calls", "child_calls", "exclusive", "inclusive")
_DAMAGE = (zipfile.BadZipFile, ValueError, LookupError, TypeError, AttributeError, EOFError)


def _functions(header: dict[str, Any]) -> list[Function]:
    plain = [Function(*fields) for fields in header["functions"]]
    return [
        function._replace(symbol=symbol, role=role_of(function.name, function.group))
        for function, symbol in zip(plain, header.get("symbols", [""] * len(plain)), strict=True)
    ]


def _lines(header: dict[str, Any]) -> list[Line]:
    lines = [Line(*fields) for fields in header["lines"]]
    pairs = zip(lines, header.get("sites", [None] * len(lines)), strict=True)
    return [line._replace(site=Site(*site)) if site else line for line, site in pairs]


def _metadata(header: dict[str, Any]) -> Metadata:
    shared, by_thread = header["metadata"]
    return replace(Metadata.of(by_thread, merge=False), shared=shared)


def _profile(arrays: Any) -> Profile:
    header = json.loads(arrays["header"].tobytes())

    def rows(table: str) -> Rows:
        if f"{table}.item" not in arrays and table == "work_rows":
            return Rows.of([], len(header["metrics"]))
        return Rows(*(arrays[f"{table}.{column}"] for column in _COLUMNS))

    named = (arrays[f"events.{column}"] for column in ("thread", "item", "values"))
    events, event_rows = NamedEvents(header["events"], *named).typed()
    (lines, files), metadata = Lines.of(_lines(header)), _metadata(header)
    profile = Profile(
        metrics=[metric_named(name) for name in header["metrics"]],
        threads=arrays["threads"],
        metadata=metadata,
        functions=_functions(header),
        flat=Table.of(rows("flat")),
        paths=Paths(arrays["paths.parent"], arrays["paths.function"]),
        tree=Table.of(rows("tree")),
        files=files,
        lines=lines,
        line_rows=Table.of(rows("line_rows")),
        shared_work=[SharedWork(*fields) for fields in header.get("shared_work", ())],
        work_rows=Table.of(rows("work_rows")),
        events=events,
        event_rows=Table.of(event_rows),
        crashes=crashes_in(metadata),
        depth=header["depth"],
        notes=header["notes"],
        summarized=header["summarized"],
    )
    return with_stated_extremes(profile, rows("spread")) if "spread.item" in arrays else profile


def read(file: IO[bytes], source: str) -> Profile:
    try:
        with file, zipfile.ZipFile(file) as inner:
            if any(member.compress_type != zipfile.ZIP_STORED for member in inner.infolist()):
                raise ValueError("its profile is compressed twice")
            file.seek(0)
            with np.load(file) as arrays:
                return _profile(arrays)
    except (*_DAMAGE, OverflowError) as error:
        raise TauError(f"{source} is damaged ({error}). Restore it from a copy.") from None
