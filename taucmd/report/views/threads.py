"""Each thread, with its time and its hottest function."""

import numpy as np

from taucmd.analysis.short_names import display_names
from taucmd.data.columns import sum_by
from taucmd.data.functions import MPI_CALLS, WORK, Role
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import figures
from taucmd.report.text.tables import named_table
from taucmd.report.view import ROWS, View


def text(profile: Profile, query: Query) -> str:
    count = len(profile.threads)
    shown = range(count)[query.rows]
    rows = profile.flat.of_threads(np.arange(count) < len(shown)).whole()
    values = rows.exclusive[:, query.metric]
    is_mpi = profile.has_role(MPI_CALLS)[rows.item]
    matching = np.array([query.matches_function(f) for f in profile.functions])[rows.item]
    total, in_mpi = (sum_by(rows.thread, v, count) for v in (values, np.where(is_mpi, values, 0)))
    is_wait = ~profile.has_role(WORK | {Role.ROOT})[rows.item]
    candidates = np.flatnonzero(matching if query.pattern else ~is_wait)
    hottest = {int(rows.thread[row]): row for row in candidates[np.argsort(values[candidates])]}
    unit, number = figures.formatter(profile, query, total.max())
    table = [
        [
            *map(str, profile.threads[t]),
            *map(number, (total[t], in_mpi[t], values[hottest[t]] if t in hottest else 0)),
        ]
        for t in shown
    ]
    known = display_names(profile.functions)
    names = [("", known[rows.item[hottest[t]]] if t in hottest else "-") for t in shown]
    headers = ["rank", "context", "thread", f"total{unit}", "MPI", "hottest", "function"]
    listing = named_table(headers, table, names, count - len(table), ["context", "MPI"], 20)
    devices = dict.fromkeys(
        f"\nThread {profile.threads[t, 2]} is {profile.device_of(t)}."
        for t in shown
        if profile.device_of(t)
    )
    return listing + "".join(devices)


VIEW = View.of_profile(text, (*ROWS, "metric"))
