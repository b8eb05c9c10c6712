"""A result with only a part of its run: a window of time, some steps, or one range's calls."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from taucmd.analysis import efficiency
from taucmd.analysis import steps as time_steps
from taucmd.analysis.named_functions import functions_named
from taucmd.analysis.placement import MUCH_WAITING, Placements
from taucmd.analysis.subtrees import below
from taucmd.analysis.wording import counted, seconds
from taucmd.data import intervals
from taucmd.data.axis import Axis
from taucmd.data.columns import Flags, Ints
from taucmd.data.metadata import MPI_WINDOW, MPI_WINDOW_CORE_WAIT
from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.data.rows import Rows
from taucmd.data.summaries import Summaries
from taucmd.data.table import Table
from taucmd.data.trace.narrowed import NarrowedTrace
from taucmd.errors import TauError, UsageError
from taucmd.finishing import stretches
from taucmd.finishing.draft import Draft
from taucmd.progress import tracked
from taucmd.store import trace_profile

NO_RHYTHM = (
    "No time steps were found: no MPI call, OpenMP region, range or timer recurs in a steady "
    "rhythm."
)
NAME_ONE = "To make each call of one a step, add --step-at NAME."


@dataclass(frozen=True)
class Narrowing:
    window: tuple[float, float] | None = None  # seconds
    steps: tuple[int, int | None] | None = None  # the first and the last
    step_at: str = ""
    within: str = ""


def why_no_axis(result: Result) -> str:
    """A sentence or two."""
    if result.runs > 1:
        return f"The mean of {result.label} has no time axis. Name one trial."
    name = f"Trial {result.label}" if result.record else result.label
    return (
        f"{name} has no time axis: only a sampled run of this version does. To record one: "
        "tau measurement edit --sample --time-axis"
    )


def _axis_of(result: Result, flag: str) -> Axis:
    if not (axis := result.require_profile().axis):
        raise TauError(f"{flag} needs to know when things happened. {why_no_axis(result)}")
    return axis


def _of_parts(profile: Profile, axis: Axis) -> Profile:
    """With only what the axis's parts have."""
    draft = Draft(None, "")
    for group in tracked(axis.groups, len(axis.groups), "Narrowing"):
        first, found = (
            group.threads.start,
            stretches.measured(axis, axis.courses(np.array(group.threads))),
        )
        tables: dict[str, Any] = stretches.batch_of(axis, first, found)._asdict()
        tables["event_rows"] = stretches.events_of(axis, first, found)
        draft.add(group.threads, tables, tables.pop("absences"), None)
    stored: dict[str, Any] = draft.tables()
    return replace(
        profile,
        **stored,
        metadata=stretches.with_times_of(profile.metadata, axis, draft.absences()),
        is_partial=True,
        read_axis=lambda _: axis,
        summarizer=Summaries,
    )


def _nanoseconds(window: tuple[float, float], end: int, whose: str) -> Ints:
    first, last = (round(min(time * 1e9, end)) for time in window)
    if first >= last:
        raise UsageError(f"{whose} lasts {end / 1e9:.3f} s. Give a --window inside that.")
    return intervals.between(first, last)


def _in_window(result: Result, axis: Axis, window: tuple[float, float]) -> tuple[Axis, str]:
    whose = f"trial {result.label}" if result.record else result.label
    [[first, last]] = _nanoseconds(window, int(axis.extents.end.max()), whose)
    starts, ends = (np.full(len(axis.extents), time) for time in (first, last))
    return axis.within(starts, ends), f"the time from {first / 1e9:g} s to {last / 1e9:.4g} s"


def _out_of_step(profile: Profile, lengths: Ints) -> list[str]:
    """A note, if the steps take the threads' ranks unequally long."""
    if efficiency.are_alike(lengths):
        return []
    least, most = (
        f"{seconds(lengths[thread] / 1e9)} on rank {profile.threads[thread, 0]}"
        for thread in (lengths.argmin(), lengths.argmax())
    )
    return [
        f"The ranks are out of step: this takes {least} but {most}. A wait here can have its cause "
        "in the step before, so there are no efficiencies. Take more steps."
    ]


def _in_steps(
    result: Result, axis: Axis, wanted: tuple[int, int | None]
) -> tuple[Axis, str, list[str]]:
    """The last are notes."""
    profile = result.require_profile()
    if not (steps := time_steps.steps_of(profile)):
        raise TauError(f"--steps has nothing to count in {result.label}. {NO_RHYTHM} {NAME_ONE}")
    first, last = max(wanted[0], 1), min(wanted[1] or steps.count, steps.count)
    if first > last or wanted[1] == 0:
        raise UsageError(
            f"trial {result.label} has {counted(steps.count, 'step')}, numbered from 1. "
            "Give --steps inside that."
        )
    starts, ends = time_steps.on_each_rank(profile, axis, steps, first, last)
    which = f"steps {first:,} to {last:,}" if last > first else f"step {first:,}"
    notes = _out_of_step(profile, ends - starts)
    return axis.within(starts, ends), f"{which} of {steps.count:,}", notes


def _with_note(profile: Profile, *notes: str) -> Profile:
    return replace(profile, notes=[*profile.notes, *notes])


def _of_trace_alone(result: Result, window: tuple[float, float]) -> Result:
    """For a traced run without a time axis."""
    trace, profile = result.require_trace(), result.require_profile()
    wanted = _nanoseconds(window, trace.end, "the trace")
    which = f"the time from {wanted[0, 0] / 1e9:g} s to {wanted[0, 1] / 1e9:.4g} s"
    if profile.lines.sampled.any():
        note = f"The trace is narrowed to {which}. The profile has no time axis, and is whole."
        profile = _with_note(profile, note)
    else:
        none = Table.of(Rows.of([]))
        profile = replace(
            trace_profile.profile_of(trace, wanted),
            metrics=profile.metrics[:1],
            line_rows=none,
            work_rows=none,
            metadata=profile.metadata.without(MPI_WINDOW, MPI_WINDOW_CORE_WAIT),
        )
        profile = _with_note(profile, f"This is only {which}, as the trace has it.")
        result = replace(result, part=(which,))
    return replace(result, profile=profile, trace=NarrowedTrace(trace, profile, wanted))


def _in_time(result: Result, asked: Narrowing) -> Result:
    profile = result.require_profile()
    if asked.window and not asked.steps and not profile.axis and result.trace:
        return _of_trace_alone(result, asked.window)
    axis, said = _axis_of(result, "--steps" if asked.steps else "--window"), []
    notes: list[str] = []
    if asked.steps:
        axis, which, notes = _in_steps(result, axis, asked.steps)
        said.append(which)
    if asked.window:
        axis, which = _in_window(result, axis, asked.window)
        said.append(which)
    if not len(axis.parts):
        raise UsageError(f"nothing was measured in {' and '.join(said)}. See --view timeline.")
    profile = _with_note(_of_parts(profile, axis), f"This is only {', in '.join(said)}.", *notes)
    return replace(result, profile=profile, part=tuple(said))


def _within(result: Result, name: str) -> tuple[Result, Flags]:
    """Also gives the call paths that are inside."""
    profile = result.require_profile()
    waited = Placements(profile).waiting.max(initial=0) / (result.elapsed or math.inf)
    profile, on_paths = below(profile, functions_named(profile, name, "--within"))
    if not len(profile.summaries.flat):
        raise TauError(f"--within: '{name}' did not run in this part of {result.label}.")
    which = f"the time within {name}"
    profile = _with_note(profile, f"This is only {which}.")
    if is_notable := bool(waited >= MUCH_WAITING):
        profile = _with_note(
            profile,
            f"A thread waited for a core for {waited:.0%} of the run. That belongs to no function "
            "and is left out here, but the waits of others for it are not.",
        )
    part = (which, *result.part)
    return replace(result, profile=profile, part=part, core_wait_left_out=is_notable), on_paths


def _with_trace_of_part(result: Result, on_paths: Flags | None) -> Result:
    profile, trace = result.profile, result.trace
    if not profile or not trace or (trace.profile is profile and not profile.is_partial):
        return result
    wanted = trace.intervals
    if (axis := profile.axis) and profile.is_partial and len(axis.parts):
        # The threads' parts are all much like those of the first that has any.
        wanted = axis.measured(int(axis.parts.thread[0]))
        wanted[0, 0], wanted[-1, 1] = axis.span
    return replace(result, trace=NarrowedTrace(trace, profile, wanted, on_paths))


def narrowed(result: Result, asked: Narrowing) -> Result:
    """Even if nothing is asked, a trace's waits are kept to the parts that the program marked."""
    if asked.step_at:
        axis = replace(_axis_of(result, "--step-at"), step_name=asked.step_at)
        profile = replace(result.require_profile(), read_axis=lambda _: axis)
        time_steps.steps_of(profile)  # A wrong name is refused, whatever the view.
        result = replace(result, profile=profile)
    if asked.window or asked.steps:
        result = _in_time(result, asked)
    on_paths = None
    if asked.within:
        result, on_paths = _within(result, asked.within)
    return _with_trace_of_part(result, on_paths)
