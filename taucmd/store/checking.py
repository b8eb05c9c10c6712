"""Checks a profile that someone else made, so that nothing after it need distrust its parts."""

from typing import Any

import numpy as np
from pydantic import TypeAdapter

from taucmd.data.axis import Axis, Course
from taucmd.data.columns import Columns, Keyed
from taucmd.data.events import NO_PEER, Event, EventRows
from taucmd.data.functions import Function, Role
from taucmd.data.intervals import FOREVER
from taucmd.data.lines import SharedWork
from taucmd.data.metadata import Metadata, Texts
from taucmd.data.profile import Crash, Metric, Profile
from taucmd.data.table import Table
from taucmd.data.targets import Use

_LARGEST = 2**31
_BY_METRIC = ("exclusive", "inclusive", "least_at", "most_at")
_MOST_DECIMALS = 20


def _within(numbers: Any, count: int, least: int = 0) -> bool:
    array = np.asarray(numbers)
    return not array.size or (
        array.dtype.kind == "i" and least <= array.min() <= array.max() < count
    )


def _is_even(table: Columns, metrics: int) -> bool:
    return all(
        column.shape == ((len(table), metrics) if name in _BY_METRIC else (len(table),))
        for name, column in table.columns().items()
    )


def _rows_fit(rows: Keyed, threads: range, items: int, metrics: int) -> bool:
    if isinstance(rows, EventRows):  # Their squares can overflow.
        has_sane_values = _within(rows.peer, _LARGEST, NO_PEER) and bool(
            np.isfinite(rows.count).all()
        )
    else:
        has_sane_values = all(np.isfinite(column).all() for column in rows.columns().values())
    return (
        has_sane_values
        and _is_even(rows, metrics)
        and _within(rows.thread, threads.stop, threads.start)
        and _within(rows.item, items)
    )


def _table_fits(profile: Profile, table: Table[Any], items: int) -> bool:
    reached, count = 0, len(profile.threads)
    for threads, rows in table.each_group("Checking"):
        threads = range(threads.start, min(threads.stop, count))
        if threads.start != reached or not _rows_fit(rows, threads, items, len(profile.metrics)):
            return False
        reached = threads.stop
    return reached == count


def _metadata_fits(metadata: Metadata, threads: int) -> bool:
    for column in metadata.varying.values():
        if isinstance(column, Texts):
            TypeAdapter(list[str]).validate_python(column.texts, strict=True)
            has_values = _within(column.values, len(column.texts))
        else:
            has_values = _within(column.decimals, _MOST_DECIMALS)
        is_even = column.thread.shape == column.values.shape == (len(column.thread),)
        if not (has_values and is_even and _within(column.thread, threads)):
            return False
    return metadata.count == threads


def _names_fit(profile: Profile) -> bool:
    paths, lines = profile.paths, profile.lines
    functions, files = len(profile.functions), len(profile.files)
    return (
        _is_even(paths, 0)
        and _within(paths.function, functions)
        and _within(paths.parent, len(paths), -1)
        and bool((paths.parent < np.arange(len(paths))).all())
        and _is_even(lines, 0)
        and lines.sampled.dtype == bool
        and _within(lines.path, len(paths), -1)
        and _within(lines.function, functions)
        and _within(lines.site_function, functions, -1)
        and _within([lines.file, lines.site_file], files)
        and _within([lines.line, lines.site_line], _LARGEST, -_LARGEST)
        and _within([work.region for work in profile.shared_work], functions)
    )


def _code_fits(profile: Profile) -> bool:
    code, functions = profile.code, len(profile.functions)
    builds = [*(loop.build for loop in code.loops), *(build for _, build in code.unoptimized)]
    return (
        _within(profile.lines.loop, len(code.loops), -1)
        and all(0 <= loop.function < functions for loop in code.loops)
        and all(loop.outer in (None, *range(n)) for n, loop in enumerate(code.loops))
        and all(0 <= function < functions for function, _ in code.unoptimized)
        and all(build is None or 0 <= build < len(code.builds) for build in builds)
    )


def _summaries_fit(profile: Profile) -> bool:
    summaries, metrics, count = profile.summaries, len(profile.metrics), len(profile.functions)
    total, threads, extremes = range(1), range(len(profile.threads)), summaries.extremes
    figures = (extremes.least, extremes.most, extremes.deviation)
    return (
        len(summaries.flat) > 0
        and _rows_fit(summaries.flat, total, count, metrics)
        and _rows_fit(summaries.tree, total, len(profile.paths), metrics)
        and _rows_fit(summaries.lines, total, len(profile.lines), metrics)
        and _rows_fit(summaries.events, total, len(profile.events), metrics)
        and _rows_fit(summaries.by_role, threads, len(Role), metrics)
        and _rows_fit(summaries.by_region, threads, count, metrics)
        and _within(summaries.by_region.role, len(Role))
        and all(each.shape == (count, 1 + 2 * metrics) for each in figures)
        and extremes.least_at.shape == extremes.most_at.shape == (count, metrics)
        and _within([extremes.least_at, extremes.most_at], len(profile.ranks))
    )


def _course_fits(course: Course, threads: range, axis: Axis) -> bool:
    nodes, first = len(axis.plan.targets), threads.start
    if not all(
        _within(rows.thread, threads.stop, first) and (np.diff(rows.thread) >= 0).all()
        for rows in course
    ):
        return False
    slices, changes, values, stays, marks = course
    counts = np.bincount(slices.thread - first, minlength=len(threads))
    return bool(
        counts.all()
        and all(_within(rows.node, nodes) for rows in (changes, values, stays, marks))
        and all(
            _within(rows.slice, _LARGEST) and (rows.slice < counts[rows.thread - first]).all()
            for rows in (changes, values)
        )
        and np.isin(values.node, axis.events.node).all()
        and _within(values.count, FOREVER, 1)
        and _within(values.peer, _LARGEST, NO_PEER)
        and all(
            _within(times, FOREVER)
            for times in (slices.end, stays.start, stays.end, marks.start, marks.end)
        )
    )


def _axis_fits(profile: Profile, axis: Axis) -> bool:
    plan, events, count = axis.plan, axis.events, len(profile.threads)
    targets, paths, lines = plan.targets, len(profile.paths), len(profile.lines)
    ends = [0, *(group.threads.stop for group in axis.groups)]
    return (
        _within(targets.use, len(Use))
        and _within([targets.timer, targets.caller], len(targets), -1)
        and _within([targets.path, targets.rest_path], paths, -1)
        and _within([targets.line, targets.estimated_line, targets.site_line], lines, -1)
        and _within(targets.work, len(profile.shared_work), -1)
        and _within(plan.extras[:2], paths, -1)
        and _within(plan.extras.core_wait_line, lines, -1)
        and len(plan.counter_units) == len(profile.metrics) - 1
        and _within(events.path, paths)
        and _within(
            [events.own, events.of_all_files, events.in_context, events.by_peer],
            len(profile.events),
            -1,
        )
        and np.array_equal(axis.threads, np.arange(count))
        and len(axis.extents) == count
        and _within(axis.extents.root, len(targets))
        and _within(axis.parts.thread, count)
        and [group.threads.start for group in axis.groups] + [count] == ends
        and all(_course_fits(group.read(), group.threads, axis) for group in axis.groups)
    )


def _fits(profile: Profile) -> bool:
    threads = profile.threads
    return (
        min(len(threads), len(profile.metrics)) > 0
        and threads.shape == (len(threads), 3)
        and _within(threads, _LARGEST)
        and bool((np.diff(threads[:, 0]) >= 0).all())
        and all(_within(crash.threads, len(threads)) for crash in profile.crashes)
        and _metadata_fits(profile.metadata, len(threads))
        and _names_fit(profile)
        and _code_fits(profile)
        and _table_fits(profile, profile.flat, len(profile.functions))
        and _table_fits(profile, profile.tree, len(profile.paths))
        and _table_fits(profile, profile.line_rows, len(profile.lines))
        and _table_fits(profile, profile.work_rows, len(profile.shared_work))
        and _table_fits(profile, profile.event_rows, len(profile.events))
        and _summaries_fit(profile)
        and (profile.axis is None or _axis_fits(profile, profile.axis))
    )


def check(profile: Profile) -> None:
    """Raises ValueError if its parts do not fit together."""
    for values, kind in (
        ([profile.notes, profile.files], list[list[str]]),
        (profile.metadata.shared, dict[str, str]),
        (profile.read_sources(), dict[str, str]),
        ([profile.depth or 0, profile.summarized], list[int]),
        (profile.metrics, list[Metric]),
        (profile.functions, list[Function]),
        (profile.shared_work, list[SharedWork]),
        (profile.events, list[Event]),
        (profile.crashes, list[Crash]),
    ):
        TypeAdapter(kind).validate_python(values, strict=True)
    try:
        fits = _fits(profile)
    except (LookupError, TypeError):
        fits = False
    if not fits:
        raise ValueError("the parts of its profile do not fit together")
