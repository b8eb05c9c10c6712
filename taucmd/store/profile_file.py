"""How a trial keeps its profile: numpy arrays and a JSON header in one uncompressed .npz file."""

import json
import os
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from taucmd.data.profile import Events, Function, Line, Metadata, Paths, Profile, SharedWork, Site
from taucmd.data.rows import Rows
from taucmd.errors import TauError

NAME = "profile.npz"
VERSION = 1

# What has been added to version 1 is under keys of its own, which every reader may leave out.
_FUNCTION_FIELDS, _LINE_FIELDS = 6, 5
_TABLES = ("flat", "tree", "line_rows", "spread", "work_rows")
_COLUMNS = ("thread", "item", "calls", "child_calls", "exclusive", "inclusive")


def write_to(profile: Profile, file: IO[bytes]) -> None:
    header = {
        "version": VERSION,
        "metrics": profile.metrics,
        "functions": [function[:_FUNCTION_FIELDS] for function in profile.functions],
        "symbols": [function.symbol for function in profile.functions],
        "lines": [line[:_LINE_FIELDS] for line in profile.lines],
        "sites": [line.site for line in profile.lines],
        "shared_work": profile.shared_work,
        "events": profile.events.names,
        "metadata": [profile.metadata.shared, profile.metadata.by_thread],
        "depth": profile.depth,
        "notes": profile.notes,
        "summarized": profile.summarized,
    }
    arrays: dict[str, Any] = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "threads": profile.threads,
        "paths.parent": profile.paths.parent,
        "paths.function": profile.paths.function,
        "events.thread": profile.events.thread,
        "events.item": profile.events.item,
        "events.values": profile.events.values,
    }
    for table in _TABLES:
        if (rows := getattr(profile, table)) is not None:
            arrays |= {f"{table}.{name}": column for name, column in rows.columns().items()}
    np.savez(file, **arrays)


def write(profile: Profile, path: Path) -> None:
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    try:
        with draft.open("wb") as file:
            write_to(profile, file)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _functions(header: dict[str, Any]) -> list[Function]:
    functions = [Function(*fields) for fields in header["functions"]]
    if "symbols" not in header:
        return functions
    pairs = zip(functions, header["symbols"], strict=True)
    return [function._replace(symbol=symbol) for function, symbol in pairs]


def _lines(header: dict[str, Any]) -> list[Line]:
    lines = [Line(*fields) for fields in header["lines"]]
    pairs = zip(lines, header.get("sites", [None] * len(lines)), strict=True)
    return [line._replace(site=Site(*site)) if site else line for line, site in pairs]


def _profile(arrays: Any, source: str) -> Profile:
    header = json.loads(arrays["header"].tobytes())
    if header["version"] > VERSION:
        raise TauError(
            f"{source} has format {header['version']}, from a newer taucmd. Upgrade taucmd."
        )
    tables: dict[str, Any] = {
        table: Rows(*(arrays[f"{table}.{column}"] for column in _COLUMNS))
        for table in _TABLES
        if f"{table}.item" in arrays
    }
    events = (arrays[f"events.{column}"] for column in ("thread", "item", "values"))
    return Profile(
        metrics=header["metrics"],
        threads=arrays["threads"],
        functions=_functions(header),
        paths=Paths(arrays["paths.parent"], arrays["paths.function"]),
        lines=_lines(header),
        shared_work=[SharedWork(*fields) for fields in header.get("shared_work", ())],
        events=Events(header["events"], *events),
        metadata=Metadata(*header["metadata"]),
        depth=header["depth"],
        notes=header["notes"],
        summarized=header["summarized"],
        **tables,
    )


def read(file: Path | IO[bytes], source: str | None = None) -> Profile:
    try:
        with np.load(file) as arrays:
            return _profile(arrays, source or str(file))
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError, EOFError) as error:
        raise TauError(f"{source or file} is damaged ({error}). Restore it from a copy.") from None


def _within(numbers: Any, count: int, least: int = 0) -> bool:
    array = np.asarray(numbers)
    return not array.size or (
        array.dtype.kind == "i" and least <= array.min() <= array.max() < count
    )


def _fits(rows: Rows, threads: int, items: int, metrics: int) -> bool:
    shapes = [column.shape for column in rows.columns().values()]
    values = (rows.calls, rows.child_calls, rows.exclusive, rows.inclusive)
    return (
        shapes == [(len(rows),)] * 4 + [(len(rows), metrics)] * 2
        and all(np.isfinite(column).all() for column in values)
        and _within(rows.thread, threads)
        and _within(rows.item, items)
    )


def read_foreign(file: IO[bytes], source: str) -> Profile:
    """For a file that someone else made. Raises ValueError if its parts do not fit together."""
    from pydantic import TypeAdapter

    with zipfile.ZipFile(file) as inner:
        if any(member.compress_type != zipfile.ZIP_STORED for member in inner.infolist()):
            raise ValueError("its profile is compressed twice")
    file.seek(0)
    p = read(file, source)
    for values, kind in (
        ([p.metrics, p.notes, p.events.names], list[list[str]]),
        ([p.metadata.shared, *p.metadata.by_thread], list[dict[str, str]]),
        ([p.depth or 0, p.summarized], list[int]),
        (p.functions, list[Function]),
        (p.lines, list[Line]),
        (p.shared_work, list[SharedWork]),
    ):
        TypeAdapter(kind).validate_python(values, strict=True)
    threads, functions, metrics = len(p.threads), len(p.functions), len(p.metrics)
    if not (
        min(threads, len(p.flat), metrics) > 0
        and p.threads.shape == (len(p.metadata.by_thread), 3)
        and _within(p.threads, 2**31)
        and _fits(p.flat, threads, functions, metrics)
        and _fits(p.tree, threads, len(p.paths), metrics)
        and _fits(p.line_rows, threads, len(p.lines), metrics)
        and (p.spread is None or _fits(p.spread, 3, functions, metrics))
        and (p.work_rows is None or _fits(p.work_rows, threads, len(p.shared_work), metrics))
        and _within([work.region for work in p.shared_work], functions)
        and _within([line.site.function for line in p.lines if line.site], functions)
        and p.paths.function.shape == p.paths.parent.shape == (len(p.paths),)
        and _within(p.paths.function, functions)
        and _within(p.paths.parent, len(p.paths), -1)
        and (p.paths.parent < np.arange(len(p.paths))).all()
        and _within([line.function for line in p.lines], functions)
        and _within([line.path for line in p.lines], len(p.paths), -1)
        and p.events.values.shape == (len(p.events.item), 5) == (len(p.events.thread), 5)
        and _within(p.events.thread, threads)
        and _within(p.events.item, len(p.events.names))
    ):
        raise ValueError("the parts of its profile do not fit together")
    return p
