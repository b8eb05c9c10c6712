"""What a search says while it runs."""

from taucmd.analysis.outputs import Expected, quoted
from taucmd.analysis.tuning import Step, label
from taucmd.analysis.variants import START, Space
from taucmd.analysis.wording import counted, seconds
from taucmd.report.text.tables import printable

_MOST_LINES = 6


def opening(space: Space, build_names: list[str] | None) -> str:
    text = f"Searching {counted(space.size, 'variant')}. The start is {label(space.values(START))}."
    if build_names is not None:
        text += f" The build depends on {', '.join(build_names) or 'no sweep'}."
    return printable(text)


def step_line(space: Space, step: Step) -> str:
    trial = "" if step.trial is None else f"Trial {step.trial}: "
    outcome = step.detail.rstrip(".") if step.problem else f"took {seconds(step.seconds)}"
    return printable(f"{trial}{label(space.values(step.variant))} {outcome}.")


def rules(time_limit: float, expected: Expected | None) -> str:
    lines = [f"A run is ended after {seconds(time_limit)}."]
    if expected:
        partly = expected.partly_compared
        but = ", but for the times and whatever else varied in these:" if partly else "."
        lines.append(f"The check compares {counted(expected.line_count, 'line')} of output{but}")
        lines += (f"  {printable(quoted(line))}" for line in partly[:_MOST_LINES])
        if partly[_MOST_LINES:]:
            lines.append(f"  and {len(partly) - _MOST_LINES:,} more")
    return "\n".join(lines)


def race_opening(space: Space, challenger: int) -> str:
    return printable(f"Racing the start (A) against {label(space.values(challenger))} (B).")
