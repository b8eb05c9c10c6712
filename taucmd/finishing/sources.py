"""The text of the hot source files. A trial keeps it, so its lines stay right after an edit."""

import os
from collections import Counter
from pathlib import Path

import numpy as np

from taucmd.data import libraries
from taucmd.finishing.options import Options
from taucmd.finishing.places import Places
from taucmd.finishing.processes import Member
from taucmd.finishing.raw import FRAMES, Kind
from taucmd.finishing.reduced_run import Usage

_HOT, _MOST_FILES, _MOST_BYTES = 0.01, 30, 2 << 20
_CLOCK_SLACK_SECONDS = 1


def of_hot_files(
    places: Places, usage: Usage, members: list[Member], options: Options, notes: list[str]
) -> dict[str, str]:
    if not options.keeps_source:
        return {}
    ticks: Counter[str] = Counter()
    in_calls: Counter[str] = Counter()  # of timed libraries, such as MPI
    built: dict[str, float] = {}  # when it was compiled at the latest, or read by its interpreter
    started = min(member.process.start_epoch for member in members)
    linked = {module.path: module.mtime_ns / 1e9 for module in places.names.programs}
    for number in np.flatnonzero(usage.has_ticks).tolist():
        if number >= len(usage.ticks) or places.nodes[number].kind not in (*FRAMES, Kind.LIBRARY):
            continue
        if site := places.of(number).site:
            counter = ticks if places.nodes[number].kind in FRAMES else in_calls
            counter[site.file] += int(usage.ticks[number])
            library = places.tables.functions.functions[site.function].library
            built[site.file] = linked.get(library, started)
    texts, changed = {}, []
    whole = ticks.total() + in_calls.total()
    for path, _ in (ticks + in_calls).most_common(_MOST_FILES):
        is_hot = ticks[path] > _HOT * ticks.total() or in_calls[path] > _HOT * whole
        is_wanted = is_hot and not libraries.is_installed(path)
        if not (is_wanted and os.path.isfile(path) and os.access(path, os.R_OK)):
            continue
        if os.path.getmtime(path) > built[path] + _CLOCK_SLACK_SECONDS:
            changed.append(os.path.basename(path))
        elif os.path.getsize(path) <= _MOST_BYTES:
            texts[path] = Path(path).read_text("utf-8-sig", "replace")
    if changed:
        notes.append(
            f"The text of {', '.join(changed)} is not kept: it changed after the program was "
            "built, so its lines may have moved."
        )
    return texts
