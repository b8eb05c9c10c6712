"""Profiles with chosen figures, for tests of the analysis."""

from dataclasses import replace

import numpy as np

from taucmd.data import paths
from taucmd.data.profile import (
    ROOT,
    Events,
    Function,
    FunctionTable,
    Line,
    Metadata,
    PathTable,
    Profile,
)
from taucmd.data.rows import Rows

_GROUPS = {
    "MPI_": "MPI",
    "OpenMP ": "OpenMP wait",
    "region": "OpenMP body",
    "shmem_": "SHMEM",
    "write": "TAU_IO",
    "kernel": "GPU kernel",
    "copy": "GPU copy",
}


def _function(name):
    group = next((_GROUPS[start] for start in _GROUPS if name.startswith(start)), "TAU_DEFAULT")
    return Function(name, "" if name == "stripped" else "a.c", 1, group, "/home/app")


def made_up(threads, events=(), metadata=None, counters=None):
    """`threads` has, by rank or by (rank, thread), a dict from a path such as "main > work" to its
    exclusive seconds, or to (seconds, samples). What has no samples has one call.

    `events` are rows of: thread's index, name, count, mean. `metadata` is a dict, or one for each
    thread. `counters` has, by metric, its count for each second.
    """
    functions, table, lines, tree, line_rows = FunctionTable(), PathTable(), [], [], []
    for index, times in enumerate(threads.values()):
        for text, value in times.items():
            seconds, samples = value if isinstance(value, tuple) else (value, 0)
            numbers = [functions.add(_function(name)) for name in (ROOT, *text.split(" > "))]
            path = -1
            for number in numbers:
                path = table[path, number]
                tree.append([index, path, 0, 0, 0, seconds])
            tree[-1][2:5] = 0 if samples else 1, 0, seconds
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
    return Profile(
        metrics=["TIME", *(counters or ())],
        threads=np.array([(rank, 0, thread) for rank, thread in keys]),
        functions=functions.functions,
        flat=paths.merged_by(all_paths, rows_of(tree), all_paths.function.tolist()),
        paths=all_paths,
        tree=rows_of(tree),
        lines=lines,
        line_rows=rows_of(line_rows),
        events=Events.of([(t, name, (n, v, v, v, n * v * v)) for t, name, n, v in events]),
        metadata=Metadata.of(each),
        depth=100,
    )
