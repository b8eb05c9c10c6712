"""Findings about time steps: that they grow slower, and that some stand out."""

import shlex
from collections.abc import Iterator

import numpy as np

from taucmd.analysis import step_changes
from taucmd.analysis.findings.evidence import SAVING, Claim, Evidence, Figures
from taucmd.analysis.step_bounds import Place
from taucmd.analysis.step_changes import Cause
from taucmd.analysis.steps import Steps, steps_of
from taucmd.analysis.timeline import Activity
from taucmd.analysis.wording import counted, seconds
from taucmd.data.axis import Axis
from taucmd.data.columns import Flags, Ints
from taucmd.data.functions import Role

NEEDS_ALL_THREADS = True

_LEAST_SECONDS = 0.05
_MOST_LISTED, _MOST_IN_EVIDENCE = 3, 100
_DOING = {Activity.IO: "its I/O", Activity.WAITING: "its time off the CPU"}


def _because(run: Evidence, cause: Cause | None) -> str:
    if not cause:
        return "The samples do not tell which function takes the time."
    name, where = (
        run.name(cause.function),
        f" on rank {cause.rank}" if run.profile.rank_count > 1 else "",
    )
    if cause.is_numbered:
        name = step_changes.without_number(name)
    if not run.is_code[cause.function]:
        return f"The time goes to {name}, which takes {seconds(cause.seconds)} more a step{where}."
    if cause.is_spread:
        return f"The extra time is spread over what {name} calls."
    doing = f", mostly by {_DOING[cause.activity]}" if cause.activity in _DOING else ""
    return f"The cause is {name}, which takes {seconds(cause.seconds)} more a step{where}{doing}."


def _figures(cause: Cause | None) -> Figures:
    if not cause:
        return {}
    return {
        "added_seconds": cause.seconds,
        "rank": cause.rank,
        "activity": cause.activity.name.lower(),
    }


def _is_the_machines(run: Evidence, cause: Cause | None) -> bool:
    """Another process took the core, which `shared_cores` reports where it matters."""
    return cause is not None and run.profile.functions[cause.function].role == Role.CORE_WAIT


def _only(rows: Ints, count: int) -> Flags:
    return np.isin(np.arange(count), rows)


def _drift(run: Evidence, axis: Axis, steps: Steps, rows: Ints) -> Iterator[Claim]:
    """`rows` are the groups of steps that count."""
    times = steps.seconds[rows]
    if not step_changes.have_drifted(times):
        return
    early, *_, late = np.array_split(rows, 4)
    before, after = (float(np.median(steps.seconds[each])) for each in (early, late))
    lost = float((step_changes.usual_seconds(times) - before) @ steps.sizes[rows])
    if lost < _LEAST_SECONDS or not run.is_costly(lost):
        return
    sets = (_only(each, len(steps.sizes)) for each in (late, early))
    cause = step_changes.cause_of(run.profile, axis, steps, *sets)
    if _is_the_machines(run, cause):
        return
    first, last = (
        f"{steps.numbers[each[0]] + 1}-{steps.numbers[each[-1] + 1]}" for each in (early, late)
    )
    yield Claim(
        "drift",
        f"Steps grow slower: {seconds(before)} each in steps {first}, and {seconds(after)} in "
        f"steps {last}. {_because(run, cause)}",
        {"early_seconds": before, "late_seconds": after, "steps": steps.count, **_figures(cause)},
        f"Keeping the early pace would save {SAVING}.",
        lost,
        cause.function if cause else None,
        _command(run, last),
    )


def _command(run: Evidence, steps: str) -> str:
    step_name = run.profile.axis.step_name if run.profile.axis else ""
    words = ["tau", "trial", "show", run.label, "--steps", steps]
    return shlex.join(words + (["--step-at", step_name] if step_name else []))


def _which(steps: Steps, slow: Ints) -> str:
    firsts, lasts = steps.numbers[slow] + 1, steps.numbers[slow + 1]
    names = [str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True)]
    listed = ", ".join(names[:_MOST_LISTED])
    if len(slow) > _MOST_LISTED and len(gaps := set(np.diff(firsts).tolist())) == 1:
        return f"one in {gaps.pop()}: {listed} and so on"
    return listed + (f" and {len(slow) - _MOST_LISTED:,} more" if names[_MOST_LISTED:] else "")


def _slow_steps(
    run: Evidence, axis: Axis, steps: Steps, rows: Ints, is_slow: Flags
) -> Iterator[Claim]:
    slow, usual = rows[is_slow], step_changes.usual_seconds(steps.seconds[rows])[is_slow]
    lost = float((steps.seconds[slow] - usual) @ steps.sizes[slow])
    if lost < _LEAST_SECONDS or not run.is_costly(lost):
        return
    sets = (_only(each, len(steps.sizes)) for each in (slow, rows[~is_slow]))
    cause = step_changes.cause_of(run.profile, axis, steps, *sets)
    if _is_the_machines(run, cause):
        return
    count, slowest = int(steps.sizes[slow].sum()), slow[steps.seconds[slow].argmax()]
    each, others = float(steps.seconds[slow].mean()), float(np.median(usual))
    # A step that starts with a wait for another rank has that rank's work in the step before.
    is_wait = steps.place == Place.START and run.is_mpi[steps.marker] and run.profile.rank_count > 1
    first = max(steps.numbers[slowest] + (0 if is_wait else 1), 1)
    subject = (
        f"step {_which(steps, slow)} takes"
        if count == 1
        else f"{counted(count, 'step')} ({_which(steps, slow)}) take"
    )
    yield Claim(
        "slow_steps",
        f"Slow steps: {subject} {seconds(each)}{' each' if count > 1 else ''}, against "
        f"{seconds(others)} for the steps nearby. {_because(run, cause)}",
        {
            "steps": (steps.numbers[slow[:_MOST_IN_EVIDENCE]] + 1).tolist(),
            "seconds": each,
            "usual_seconds": others,
            **_figures(cause),
        },
        f"At the others' pace, the run would save {SAVING}.",
        lost,
        cause.function if cause else None,
        _command(run, f"{first}-{steps.numbers[slowest + 1]}"),
    )


def rules(run: Evidence) -> Iterator[Claim]:
    """Under --within there are none: a step's time is that of all its calls."""
    axis = run.profile.axis
    if not axis or axis.on_paths is not None or not (steps := steps_of(run.profile)):
        return
    rows = np.flatnonzero(steps.inside(axis.measured(steps.thread)))
    if len(rows) > 1:
        is_slow = step_changes.stand_out(steps, rows)
        yield from _slow_steps(run, axis, steps, rows, is_slow)
        yield from _drift(run, axis, steps, rows[~is_slow])
