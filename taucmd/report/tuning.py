"""The end of a search, as text and as JSON."""

import statistics
from collections import Counter
from dataclasses import dataclass
from typing import Any

from taucmd.analysis.confidence import LEVEL
from taucmd.analysis.races import Race
from taucmd.analysis.sequential import FEWEST_ROUNDS
from taucmd.analysis.tuning import Problem, Step, Tried, Tuning, label
from taucmd.analysis.variants import START
from taucmd.analysis.wording import counted, seconds, short_name
from taucmd.report import races
from taucmd.report.text import tables

_MOST_ROWS, _MOST_CAUSES = 5, 2
_LONGEST_DETAIL, _NAME_ROOM = 160, 40
_PROBLEMS: dict[Problem, str] = {
    "wrong": "failed the check",
    "failure": "failed to run",
    "timeout": "ran out of time",
    "build": "did not build",
    "launch": "did not start",
}


@dataclass(frozen=True)
class Setup:
    """What the report says beyond the runs."""

    command: str  # that runs the best variant, for a shell
    is_checked: bool
    compares_all_output: bool
    build: str | None  # the command that builds the best variant
    in_place: dict[str, str] | None  # the values of the build that is left, if one is


def _measured(race: Race) -> str:
    ratio = race.standing.ratio
    change = f"{abs(ratio.value - 1):.1%} {'less' if ratio.value < 1 else 'more'} time"
    if not ratio.interval:
        return change
    low, high = (f"{end - 1:+.1%}" for end in ratio.interval)
    return f"{change} ({LEVEL:.0%} interval {low} to {high})"


def conclusion(found: Tuning) -> str:
    start = label(found.space.values(START))
    if found.challenger is None:
        if found.verdict == "inconclusive":
            return f"Inconclusive: the budget was spent before anything beat the start, {start}."
        if len(found.tried) == 1 and found.passed_over:
            return f"Nothing beat the start, {start}: all others that were tried were passed over."
        return f"Nothing beat the start, {start}."
    rival = label(found.space.values(found.challenger))
    if not found.race:
        return f"Inconclusive: {rival} led the search, but the budget left no time to confirm that."
    measured = _measured(found.race)
    if found.verdict == "faster":
        return f"{rival} beats the start: it takes {measured}."
    if found.verdict == "inconclusive":
        return f"Inconclusive: {rival} led the search, but is not confirmed. It took {measured}."
    return f"Nothing beat the start, {start}. Its best rival, {rival}, took {measured}."


def _race_sentences(race: Race) -> list[str]:
    standing = race.standing
    start, rival = (statistics.median(side) for side in (standing.a_seconds, standing.b_seconds))
    sentences = [
        f"In a race of {counted(standing.rounds, 'round')} its median was {seconds(rival)}, and "
        f"the start's {seconds(start)}."
    ]
    if standing.rounds < FEWEST_ROUNDS:
        sentences.append(f"A verdict takes at least {FEWEST_ROUNDS} rounds.")
    if standing.decision == "same":
        sentences.append(f"They are the same within {100 * standing.margin:g}%.")
    if standing.decision == "faster" and (causes := race.causes[:_MOST_CAUSES]):
        names = (short_name(cause.name, _NAME_ROOM) for cause in causes)
        sentences.append(f"It spends less in {' and '.join(names)}.")
    return sentences


def explanation(found: Tuning, setup: Setup) -> str:
    """The sentences after the conclusion."""
    sentences = _race_sentences(found.race) if found.race else []
    tried = len({step.variant for step in found.steps})
    sentences.append(
        f"The search tried {tried:,} of {found.space.size:,} variants in "
        f"{counted(found.runs(in_race=False), 'run')}."
    )
    if found.search_end != "settled":
        limit = "its limit of runs" if found.search_end == "runs" else "the budget"
        sentences.append(f"It was stopped by {limit}, so a faster variant may remain.")
    if not setup.is_checked and found.best != START:
        sentences.append("No result was checked; --check does that.")
    return " ".join(sentences)


def passed_over_sentence(found: Tuning, setup: Setup) -> str:
    counts = Counter(step.problem for step in found.passed_over)
    listed = (f"{counts[key]} {words}" for key, words in _PROBLEMS.items() if key in counts)
    sentences = [f"Passed over: {', '.join(listed)}."]
    if found.given_up:
        values = " or ".join(label(dict([pair])) for pair in found.given_up)
        sentences.append(f"No more were tried with {values}, which never worked.")
    if counts["wrong"] and setup.compares_all_output:
        sentences.append("If what differs is no result, choose lines with --check-lines.")
    return " ".join(sentences)


def build_sentence(in_place: dict[str, str] | None) -> str:
    if in_place is None:
        return "No build is sure to be in place, so build again before you run the program."
    return f"The build for {label(in_place)} is in place." if in_place else "The build is in place."


def change(found: Tuning, each: Tried) -> str:
    return "start" if each.variant == START else f"{each.median / found.start.median - 1:+.1%}"


def _table(found: Tuning) -> str:
    """The fastest, with the start and its challenger wherever they came."""
    always = [each for each in found.tried if each.variant in (START, found.challenger)]
    others = [each for each in found.tried if each not in always]
    shown = sorted(always + others[: _MOST_ROWS - len(always)], key=lambda each: each.median)
    rows = [
        [
            seconds(each.median),
            change(found, each),
            str(len(each.seconds)),
            label(found.space.values(each.variant)),
        ]
        for each in shown
    ]
    table = tables.wrapped_table(["median", "change", "runs", "in the search"], rows, "rrr")
    hidden = len(found.tried) - len(shown)
    return f"{table}\n({hidden:,} more; --html and --json have all)" if hidden else table


def _example(found: Tuning, step: Step) -> str:
    detail = step.detail.rstrip(".")
    if len(detail) > _LONGEST_DETAIL:
        detail = f"{detail[:_LONGEST_DETAIL]}."
    trial = "" if step.trial is None else f" (trial {step.trial})"
    return tables.paragraph(f"{label(found.space.values(step.variant))}{trial} {detail}.", "  ")


def tuning_text(found: Tuning, setup: Setup) -> str:
    verdict = tables.bold(tables.paragraph(conclusion(found)))
    blocks = [f"{verdict}\n{tables.paragraph(explanation(found, setup))}", _table(found)]
    if found.passed_over:
        first_of_each = {step.problem: step for step in reversed(found.passed_over)}
        examples = [first_of_each[key] for key in _PROBLEMS if key in first_of_each]
        lines = (_example(found, step) for step in examples)
        blocks.append("\n".join([tables.paragraph(passed_over_sentence(found, setup)), *lines]))
    built = f"{build_sentence(setup.in_place)} " if setup.build else ""
    which = "the start" if found.best == START else "the best variant"
    blocks.append(f"{tables.paragraph(f'{built}To run {which}:')}\n{setup.command}")
    return "\n\n".join(blocks)


def tuning_json(found: Tuning, setup: Setup) -> dict[str, Any]:
    values = found.space.values
    return {
        "best": values(found.best),
        "start": values(START),
        "verdict": found.verdict,
        "challenger": None if found.challenger is None else values(found.challenger),
        "command": setup.command,
        "build": setup.build and {"command": setup.build, "in_place": setup.in_place},
        "size": found.space.size,
        "runs": found.runs(in_race=False) + found.runs(in_race=True),
        "search": {"runs": found.runs(in_race=False), "end": found.search_end},
        "race": found.race and races.race_json(found.race),
        "variants": [
            {
                "values": values(each.variant),
                "median": each.median,
                "seconds": each.seconds,
                "trials": each.trials,
            }
            for each in found.tried
        ],
        "passed_over": [
            {
                "values": values(step.variant),
                "problem": step.problem,
                "detail": step.detail,
                "trial": step.trial,
            }
            for step in found.passed_over
        ],
    }
