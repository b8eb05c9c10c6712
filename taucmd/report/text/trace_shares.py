"""A trace's waits, their causes and its critical path, as tables and as JSON."""

from typing import Any

import numpy as np

from taucmd.analysis.efficiency import NOTABLE_CORE_WAIT
from taucmd.data import libraries
from taucmd.data.functions import Role
from taucmd.data.profile import Profile
from taucmd.data.trace.shares import NO_WAIT, Causes, Shares, WaitKind
from taucmd.data.trace.trace import Trace
from taucmd.report.query import Query
from taucmd.report.text import tables

_NOTABLE_POLLING = 0.01  # of the run
_LEAST_SHOWN = 0.0005  # seconds, if any row has so many

NO_WAITS = "No rank waited for another in this trace."
CRITICAL_PATH = (
    "The critical path is the chain of work that the run had to wait for. It follows a rank while "
    "that works, and moves to the rank that it waited for. Its seconds add up to the length of the "
    "run from its first communication to its last. A second saved on it can end the run a second "
    "sooner; work that is not on it only makes a rank wait longer if it gets faster."
)


def _about_polling(profile: Profile) -> str:
    rows = profile.summaries.flat
    times = rows.exclusive[:, profile.time_metric or 0]
    is_poll = np.array([libraries.is_poll(each) for each in profile.functions], bool)[rows.item]
    if (polling := times[is_poll].sum()) <= _NOTABLE_POLLING * times.sum():
        return ""
    name = profile.functions[rows.item[np.argmax(times * is_poll)]].name
    return (
        f"Ranks also wait by polling, for at least {polling:.3f} s in all, most in {name}. Such "
        "waits are not seen here, and neither are their causes."
    )


def caveat(profile: Profile) -> str:
    return f"{_about_polling(profile)} {_about_cores(profile)}".strip()


def _about_cores(profile: Profile) -> str:
    """A profile takes the wait for a core out of each call, and a trace cannot."""
    rows = profile.summaries.by_role
    seconds = rows.exclusive[:, profile.time_metric or 0]
    waited = seconds[rows.item == Role.CORE_WAIT].sum()
    if waited <= NOTABLE_CORE_WAIT * seconds.sum():
        return ""
    return (
        f"Threads waited for a core for {waited / seconds.sum():.0%} of the run. These times "
        "include that, so they can exceed the profile's. See --view placement."
    )


def with_caveat(text: str, profile: Profile) -> str:
    return f"{text}\n\n{tables.paragraph(said)}" if (said := caveat(profile)) else text


def _names_on(profile: Profile, path: int) -> list[str]:
    """Outermost first, and without the root unless that is all."""
    names = []
    while path >= 0:
        names.append(profile.functions[profile.paths.function[path]].name)
        path = profile.paths.parent[path]
    return names[-2::-1] or names


def _entries(profile: Profile, shares: Shares) -> list[dict[str, Any]]:
    entries = []
    for thread, path, seconds, kind, count in zip(
        *(column.tolist() for column in shares.columns().values()), strict=True
    ):
        (rank, _, number), names = profile.threads[thread].tolist(), _names_on(profile, path)
        entries.append(
            {
                "rank": rank,
                "thread": number,
                "function": names[-1],
                "path": names,
                "seconds": seconds,
                "kind": None if kind == NO_WAIT else WaitKind(kind).words,
                "count": count or None,
            }
        )
    return entries


def _of_threads(trace: Trace, part: str, query: Query) -> Shares:
    shares: Shares = getattr(trace.causes, part)
    for column, wanted in ((0, query.rank), (2, query.thread)):
        if wanted is not None:
            shares = shares.where(trace.profile.threads[shares.thread, column] == wanted)
    return shares


def document(trace: Trace, query: Query, limit: int | None = None) -> dict[str, Any]:
    parts = {
        part: _entries(trace.profile, _of_threads(trace, part, query).where(slice(limit)))
        for part in Causes._fields
    }
    return {"events": trace.event_count, "seconds": trace.end / 1e9, **parts}


def table(trace: Trace, part: str, title: str, query: Query) -> str:
    shares, profile = _of_threads(trace, part, query), trace.profile
    if query.pattern:
        paths = np.unique(shares.item).tolist()
        matching = [path for path in paths if query.matches(" ".join(_names_on(profile, path)))]
        shares = shares.where(np.isin(shares.item, matching))
    notable = np.count_nonzero(shares.seconds >= _LEAST_SHOWN) if query.limit else 0
    shown = _entries(profile, shares.where(slice(notable or None)).where(query.rows))
    keys = [key for key in ("count", "rank", "kind") if shown and shown[0][key] is not None]
    rows = [[f"{entry['seconds']:.3f}", *(str(entry[key]) for key in keys)] for entry in shown]
    names = [("", " > ".join(entry["path"][-3:])) for entry in shown]
    return tables.named_table(["seconds", *keys, title], rows, names, len(shares) - len(shown))
