"""Profiles with chosen figures, for tests of the analysis."""

from dataclasses import replace

import numpy as np

from taucmd.data.functions import ROOT, Function, FunctionTable
from taucmd.data.lines import Line, Lines
from taucmd.data.metadata import Metadata
from taucmd.data.paths import PathTable
from taucmd.data.profile import Profile
from taucmd.data.rows import Rows
from taucmd.data.table import Table
from taucmd.formats.spelling.crashes import crashes_in
from taucmd.formats.spelling.events import NamedEvents
from taucmd.formats.spelling.metrics import metric_named
from taucmd.formats.spelling.roles import role_of

_GROUPS = {
    "MPI_": "MPI",
    "OpenMP ": "OpenMP wait",
    "region": "OpenMP body",
    "shmem_": "SHMEM",
    "write": "TAU_IO",
    "kernel": "GPU kernel",
    "copy": "GPU copy",
    "cuda": "CUDA",
}


def _function(name):
    group = next((_GROUPS[start] for start in _GROUPS if name.startswith(start)), "TAU_DEFAULT")
    file = "" if name == "stripped" else "a.c"
    return Function(name, file, 1, group, "/home/app", role=role_of(name, group))


def made_up(threads, events=(), metadata=None, counters=None, calls=1):
    """`threads` has, by rank or by (rank, thread), a dict from a path such as "main > work" to its
    exclusive seconds, or to (seconds, samples). What has no samples has `calls` calls.

    `events` are rows of: thread's index, name, count, mean. `metadata` is a dict, or one for each
    thread. `counters` has, by metric, its count for each second.
    """
    functions, table, lines, tree, line_rows = FunctionTable(), PathTable(), [], [], []
    for index, times in enumerate(threads.values()):
        for text, value in times.items():
            seconds, samples = value if isinstance(value, tuple) else (value, 0)
            numbers = [functions.add(_function(name)) for name in (ROOT.name, *text.split(" > "))]
            path = -1
            for number in numbers:
                path = table[path, number]
                tree.append([index, path, 0, 0, 0, seconds])
            tree[-1][2:5] = 0 if samples else calls, 0, seconds
            if samples:
                line_rows.append([index, len(lines), samples, 0, seconds, seconds])
                lines.append(Line(path, numbers[-1], "a.c", 7, True))
    rates = np.array([1, *(counters or {}).values()])

    def rows_of(values):
        rows = Rows.of(values).coalesced()
        return replace(rows, exclusive=rows.exclusive * rates, inclusive=rows.inclusive * rates)

    all_paths, keys = (
        table.finish(),
        (key if isinstance(key, tuple) else (key, 0) for key in threads),
    )
    each = metadata if isinstance(metadata, list) else [metadata or {}] * len(threads)
    named = NamedEvents.of([(t, name, (n, v, v, v, n * v * v)) for t, name, n, v in events])
    (kinds, event_rows), (all_lines, files) = named.typed(), Lines.of(lines)
    return Profile(
        metrics=[metric_named(name) for name in ("TIME", *(counters or ()))],
        threads=np.array([(rank, 0, thread) for rank, thread in keys]),
        metadata=Metadata.of(each),
        functions=functions.functions,
        flat=Table.of(all_paths.flattened(rows_of(tree))),
        paths=all_paths,
        tree=Table.of(rows_of(tree)),
        files=files,
        lines=all_lines,
        line_rows=Table.of(rows_of(line_rows)),
        shared_work=[],
        work_rows=Table.of(rows_of([])),
        events=kinds,
        event_rows=Table.of(event_rows),
        crashes=crashes_in(Metadata.of(each)),
        depth=100,
    )
