"""A profile with only what happened within some functions or ranges."""

from dataclasses import replace

import numpy as np

from taucmd.data import metadata as keys
from taucmd.data.columns import Flags, sum_by
from taucmd.data.events import EventRows
from taucmd.data.numbering import numbered
from taucmd.data.profile import Profile
from taucmd.data.rows import Rows
from taucmd.data.summaries import Summaries
from taucmd.data.table import Table
from taucmd.errors import TauError
from taucmd.finishing import stretches


def with_callers(profile: Profile, rows: Rows, is_inside: Flags) -> Rows:
    """Adds the paths above those rows, with no calls and no time of their own."""
    parent = profile.paths.parent
    outer = rows.where((parent[rows.item] >= 0) & ~is_inside[parent[rows.item]])
    parts = [rows]
    while len(outer):
        none = np.zeros(len(outer))
        outer = Rows(
            outer.thread, parent[outer.item], none, none, 0 * outer.exclusive, outer.inclusive
        ).coalesced()
        parts.append(outer)
        outer = outer.where(parent[outer.item] >= 0)
    return Rows.joined(parts).coalesced()


def _events(profile: Profile, is_inside: Flags, wanted: Flags) -> EventRows:
    """Without a time axis, only those that are reported by call path are known to be inside."""
    if axis := profile.axis:
        parts = []
        for group in axis.groups:
            found = stretches.measured(axis, axis.courses(np.array(group.threads)))
            parts.append(stretches.events_of(axis, group.threads.start, found, is_inside))
        return EventRows.joined(parts)
    names = {profile.functions[each].name for each in np.flatnonzero(wanted).tolist()}
    is_kept = np.array([bool(names.intersection(event.path)) for event in profile.events], bool)
    return profile.event_rows.of_items(is_kept)


def _work(profile: Profile, tree: Rows) -> Rows:
    """Shared work is known by its region alone. Each gets the part of its region that is inside."""
    rows, whole = profile.work_rows.whole(), profile.flat.whole()
    inside = profile.paths.flattened(tree)
    regions = np.array([work.region for work in profile.shared_work], np.int32)[rows.item]
    cells, firsts = numbered(
        np.concatenate([regions, inside.item, whole.item]),
        np.concatenate([rows.thread, inside.thread, whole.thread]),
    )
    of_work, of_inside, of_whole = np.split(cells, [len(rows), len(rows) + len(inside)])
    part = sum_by(of_inside, inside.inclusive[:, 0], len(firsts))[of_work]
    total = sum_by(of_whole, whole.inclusive[:, 0], len(firsts))[of_work]
    share = np.divide(part, total, out=np.zeros_like(part), where=total > 0)
    values = (each * share[:, None] for each in (rows.exclusive, rows.inclusive))
    return Rows(rows.thread, rows.item, rows.calls * share, rows.child_calls, *values).where(
        share > 0
    )


def below(profile: Profile, wanted: Flags) -> tuple[Profile, Flags]:
    """`wanted` is by function. Also gives the call paths that are inside."""
    paths = profile.paths
    if profile.depth is None or not len(paths):
        raise TauError(
            "--within needs whole call paths, and TAU's files have only their ends. Use --filter."
        )
    is_inside = paths.forest.outermost(wanted[paths.function]) >= 0
    tree = with_callers(profile, profile.tree.of_items(is_inside), is_inside)
    lines = profile.line_rows.of_items(np.concatenate([is_inside, [False]])[profile.lines.path])
    axis = profile.axis
    narrowed = replace(
        profile,
        flat=Table.of(paths.flattened(tree).coalesced()),
        tree=Table.of(tree),
        line_rows=Table.of(lines.coalesced()),
        work_rows=Table.of(_work(profile, tree).coalesced()),
        event_rows=Table.of(_events(profile, is_inside, wanted)),
        metadata=profile.metadata.without(*keys.TIMES),  # unknown for a part of the call tree
        is_partial=True,
        read_axis=(lambda _: replace(axis, on_paths=is_inside)) if axis else None,
        summarizer=Summaries,
    )
    return narrowed, is_inside
