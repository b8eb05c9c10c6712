"""A profile as one row for each thread and function, and that as CSV."""

import csv
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taucmd.data.profile import Profile
from taucmd.formats.exports import Format
from taucmd.progress import tracked

_CHUNK = 50_000
_TEXT_COLUMNS = ("name", "file", "group")


def columns(profile: Profile) -> dict[str, NDArray[Any]]:
    """The first metric has the plain column names; any others have theirs added."""
    rows = profile.flat.whole()
    table = dict(zip(("rank", "context", "thread"), profile.threads[rows.thread].T, strict=True))
    for key in (*_TEXT_COLUMNS, "line"):
        values = [getattr(function, key) for function in profile.functions]
        table[key] = np.array(values, object if key in _TEXT_COLUMNS else np.int64)[rows.item]
    table["calls"] = rows.calls.round().astype(np.int64)
    first = profile.time_metric or 0
    for metric in sorted(range(len(profile.metrics)), key=lambda metric: metric != first):
        suffix = "" if metric == first else f" {profile.metrics[metric].name}"
        table[f"exclusive{suffix}"] = rows.exclusive[:, metric]
        table[f"inclusive{suffix}"] = rows.inclusive[:, metric]
    return table


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.lstrip()[:1] in tuple("=+-@") or cell[:1] in ("\t", "\r") else cell


def write_csv(profile: Profile, folder: Path) -> list[Path]:
    table, path = columns(profile), folder / "profile.csv"
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(table)
        starts = range(0, len(table["rank"]), _CHUNK)
        for start in tracked(starts, len(starts), "Writing"):
            part = {key: column[start : start + _CHUNK].tolist() for key, column in table.items()}
            part |= {key: map(_as_text, part[key]) for key in _TEXT_COLUMNS}
            writer.writerows(zip(*part.values(), strict=True))
    return [path]


FORMAT = Format(profile=write_csv)
