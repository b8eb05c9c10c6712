"""A trace's waits, their causes and its critical path, as tables and as JSON."""

from typing import Any

from taucmd.analysis.causes import Share, causes
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import tables
from taucmd.store.trace_file import Trace

_PARTS = ("waits", "causes", "critical_path")


NO_WAITS = "No rank waited for another in this trace."


def _entry(profile: Profile, share: Share) -> dict[str, Any]:
    names, path = [], share.path
    while path >= 0:
        names.append(profile.functions[profile.paths.function[path]].name)
        path = profile.paths.parent[path]
    rank, _, thread = profile.threads[share.thread].tolist()
    entry = {"rank": rank, "thread": thread, "function": names[0], "path": names[-2::-1] or names}
    return {
        **entry,
        "seconds": share.seconds,
        "kind": share.kind or None,
        "count": share.count or None,
    }


def _entries(trace: Trace, part: str, query: Query) -> list[dict[str, Any]]:
    entries = (_entry(trace.profile, share) for share in getattr(causes(trace), part))
    return [
        entry
        for entry in entries
        if query.rank in (None, entry["rank"]) and query.thread in (None, entry["thread"])
    ]


def document(trace: Trace, query: Query, limit: int | None = None) -> dict[str, Any]:
    parts = {part: _entries(trace, part, query)[:limit] for part in _PARTS}
    return {"events": sum(trace.event_counts), "seconds": trace.end / 1e9, **parts}


def table(trace: Trace, part: str, title: str, query: Query) -> str:
    entries = [e for e in _entries(trace, part, query) if query.matches(" ".join(e["path"]))]
    shown = entries[query.rows]
    keys = [key for key in ("count", "rank", "kind") if shown and shown[0][key] is not None]
    rows = [[f"{entry['seconds']:.3f}", *(str(entry[key]) for key in keys)] for entry in shown]
    names = [("", " > ".join(entry["path"][-3:])) for entry in shown]
    return tables.named_table(["seconds", *keys, title], rows, names, len(entries) - len(shown))
