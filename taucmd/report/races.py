"""A race, as text and as JSON."""

import statistics
from typing import Any

from taucmd.analysis.confidence import LEVEL
from taucmd.analysis.races import Race, Standing
from taucmd.analysis.sequential import FEWEST_ROUNDS
from taucmd.analysis.wording import counted, seconds
from taucmd.report import studies
from taucmd.report.text import tables

_MOST_CAUSES = 3


def _percent(ratio: float) -> str:
    return f"{ratio - 1:+.1%}"


def _interval(standing: Standing) -> str:
    if not (interval := standing.ratio.interval):
        return ""
    return f" ({LEVEL:.0%} interval {_percent(interval[0])} to {_percent(interval[1])})"


def round_line(standing: Standing) -> str:
    times = f"A {seconds(standing.a_seconds[-1])}, B {seconds(standing.b_seconds[-1])}"
    so_far = f"{_percent(standing.ratio.value)}{_interval(standing)}"
    return f"Round {standing.rounds}: {times}. So far {so_far}."


def _times(standing: Standing) -> str:
    a, b = (statistics.median(side) for side in (standing.a_seconds, standing.b_seconds))
    return f"The medians of {counted(standing.rounds, 'round')} are {seconds(a)} and {seconds(b)}."


def verdict_sentence(standing: Standing) -> str:
    ratio, decision = standing.ratio.value, standing.decision
    if decision in ("faster", "slower"):
        return f"B is {abs(ratio - 1):.1%} {decision}{_interval(standing)}."
    figures = f"{_percent(ratio)}{_interval(standing)}"
    if decision == "same":
        return f"A and B are the same within {100 * standing.margin:g}%: {figures}."
    if standing.ratio.interval is None:
        return f"Inconclusive: {figures}, but a verdict takes at least {FEWEST_ROUNDS} rounds."
    return f"Inconclusive: {figures}."


def explanation(race: Race) -> str:
    """The sentences after the verdict."""
    sentences = [_times(race.standing)]
    if causes := race.causes[:_MOST_CAUSES]:
        each = (f"{c.name} ({seconds(abs(c.difference.change))})" for c in causes)
        sentences.append(f"B spends {'less' if causes[0].verdict == 'faster' else 'more'} in")
        sentences.append(f"{', '.join(each)}.")
    return " ".join(sentences)


def race_text(race: Race, limit: int) -> str:
    verdict = tables.bold(tables.paragraph(verdict_sentence(race.standing)))
    conclusion = f"{verdict}\n{tables.paragraph(explanation(race))}"
    return studies.comparison_text(race.comparison, "s", limit, conclusion)


def race_json(race: Race) -> dict[str, Any]:
    standing, compared = race.standing, studies.comparison_json(race.comparison)
    return {
        "verdict": standing.decision,
        "ratio": standing.ratio.value,
        "interval": standing.ratio.interval,
        "margin": standing.margin,
        "rounds": standing.rounds,
        **{key: compared[key] for key in ("before", "after", "functions", "differences")},
    }
