"""A page's cells for each stretch of the run, so that it can narrow to a window by itself."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from taucmd.analysis import subtrees
from taucmd.analysis.timeline import activities
from taucmd.data import intervals
from taucmd.data.axis import Axis, Course
from taucmd.data.columns import Floats, Ints, sum_by
from taucmd.data.events import EventRows
from taucmd.data.profile import Profile
from taucmd.data.rows import Rows
from taucmd.finishing import stretches
from taucmd.progress import tracked
from taucmd.report.page import cells
from taucmd.report.page.rank_rows import RankRows

_MOST_BINS, _FEWEST_BINS = 64, 16
_MOST_CUTS = 2000  # threads times bins
_MOST_THREADS_OF_A_ROW = 4
_NEGLIGIBLE = 1e-3  # of a thread's time in a bin
_MOST_CELLS, _CELLS_FOR_EACH_CUT = 40_000, 40  # in each table


@dataclass(frozen=True)
class OverTime:
    document: dict[str, Any]
    edges: Ints
    events: list[EventRows]  # for each bin, of the threads that were read
    weights: Floats  # for how many threads each of the profile's stands


def _read_threads(profile: Profile, rows: RankRows) -> tuple[Ints, Floats]:
    """The threads that stand for the rows, and for how many each does."""
    found, weights = [], []
    for row in range(len(rows)):
        members = np.flatnonzero(rows.of_thread == row)
        of_first_rank = members[profile.rank_of[members] == profile.rank_of[members[0]]]
        first, *others = of_first_rank[:_MOST_THREADS_OF_A_ROW].tolist()
        ranks = len(members) / len(of_first_rank)
        found += [first, *others]
        # A rank's first thread is unlike its others.
        weights += [ranks, *(ranks * (len(of_first_rank) - 1) / len(others) for _ in others)]
    order = np.argsort(found)
    return np.array(found)[order], np.array(weights)[order]


def _edges(axis: Axis, threads: int, wanted: list[float]) -> Ints:
    """Even ones, and those of the `wanted` seconds."""
    first, last = axis.span
    count = int(np.clip(_MOST_CUTS // threads, _FEWEST_BINS, _MOST_BINS))
    even = np.linspace(first, max(last, first + 1), count + 1)
    extra = np.clip(np.array(wanted) * 1e9, even[0], even[-1])
    is_apart = np.abs(even[:, None] - extra).min(axis=1, initial=np.inf) > (even[1] - even[0]) / 4
    is_apart[[0, -1]] = True
    return np.unique(np.round(np.concatenate([even[is_apart], extra])).astype(np.int64))


def _tables(profile: Profile, axis: Axis, found: list[stretches.Stretch]) -> dict[str, Rows]:
    """Of one thread. Each bin takes the place of a thread."""
    batch = stretches.batch_of(axis, 0, found)
    flat, tree, lines = batch.flat, batch.tree, batch.line_rows
    if (inside := axis.on_paths) is not None:
        tree = subtrees.with_callers(profile, tree.where(inside[tree.item]), inside)
        flat = profile.paths.flattened(tree)
        lines = lines.where(np.concatenate([inside, [False]])[profile.lines.path][lines.item])
    doing = replace(tree, inclusive=tree.exclusive)
    return {"functions": flat, "paths": tree, "lines": lines, "loops": lines, "activities": doing}


def _resident(course: Course, edges: Ints) -> Floats:
    """The most bytes in each bin. A reading holds until the next."""
    slices = course.slices.where(course.slices.resident > 0)
    if not len(slices):
        return np.zeros(len(edges) - 1)
    before = np.maximum(np.searchsorted(slices.end, edges[:-1]) - 1, 0)
    most: Floats = 1024.0 * slices.resident[before].astype(np.float64)
    bins = np.searchsorted(edges, slices.end) - 1
    is_inside = (bins >= 0) & (bins < len(most))
    np.maximum.at(most, bins[is_inside], 1024.0 * slices.resident[is_inside])
    return most


def _notable(rows: Rows, wholes: Floats, most: int) -> Rows:
    """`wholes` has each metric's total, for each row and bin."""
    values = np.maximum(rows.exclusive, rows.inclusive)
    shares = (values / np.maximum(wholes[rows.thread], np.finfo(float).tiny)).max(axis=1)
    order = np.argsort(-shares, kind="stable")[:most]
    return rows.where(np.sort(order[shares[order] >= _NEGLIGIBLE]))


def over_time(
    profile: Profile, axis: Axis, rows: RankRows, numbers: dict[str, Ints], moments: list[float]
) -> OverTime:
    """`numbers` are those of the page's items, for each table. Bins end at the `moments` too."""
    threads, weights = _read_threads(profile, rows)
    edges = _edges(axis, len(threads), moments)
    count = len(edges) - 1
    bins = [intervals.between(start, end) for start, end in pairwise(edges)]
    numbers = {**numbers, "activities": activities(profile)[:-1]}
    parts: dict[str, list[Rows]] = {name: [] for name in numbers}
    resident, noted = np.zeros((len(rows), count)), []
    courses = tracked(axis.courses(axis.threads[threads]), len(threads), "Reading the time axis")
    for thread, weight, (in_axis, course) in zip(threads, weights, courses, strict=True):
        row = rows.of_thread[thread]
        resident[row] = np.maximum(resident[row], _resident(course, edges))
        found = stretches.stretches_of(axis, in_axis, course, bins, borrows_samples=True)
        events = stretches.events_of(axis, 0, found, axis.on_paths)
        noted.append(replace(events, thread=thread * count + events.thread))
        for name, table in _tables(profile, axis, found).items():
            own = cells.on_rows(table, row * count + np.arange(count), numbers[name])
            values = (
                weight * each for each in (own.calls, own.calls, own.exclusive, own.inclusive)
            )
            parts[name].append(Rows(own.thread, own.item, *values))
    tables = {name: Rows.joined(each).coalesced() for name, each in parts.items()}
    wholes = np.zeros((len(rows) * count, len(profile.metrics)))
    np.add.at(wholes, tables["activities"].thread, tables["activities"].exclusive)
    most = min(_MOST_CELLS, _CELLS_FOR_EACH_CUT * len(wholes)) // len(profile.metrics)
    documents = {}
    for name, table in tables.items():
        kept = table if name == "activities" else _notable(table, wholes, most)
        of_rows = cells.document(replace(kept, thread=kept.thread // count), digits=4)
        del of_rows["calls"]  # One that spans two bins counts in both, so they do not add up.
        documents[name] = {**of_rows, "bin": (kept.thread % count).tolist()}
    document = {
        "edges": (edges / 1e9).tolist(),
        "cells": documents,
        "resident": [cells.rounded(each, 3) for each in resident],
        "threadsRead": len(threads),
    }
    events = EventRows.joined(noted)
    events, of_bin = replace(events, thread=events.thread // count), events.thread % count
    by_bin = [events.where(of_bin == each) for each in range(count)]
    return OverTime(document, edges, by_bin, sum_by(threads, weights, len(profile.threads)))
