"""The ranks that behave alike, and the outliers."""

from typing import Any

import numpy as np

from taucmd.analysis.rank_groups import Group, groups_of
from taucmd.analysis.short_names import display_names, short_name
from taucmd.analysis.wording import counted, seconds
from taucmd.data.columns import Ints
from taucmd.data.numbering import run_starts
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import tables
from taucmd.report.view import View

_MOST_RANGES, _NAME_ROOM, _MOST_IN_OVERVIEW = 4, 60, 2
_FEWEST_FOR_OVERVIEW = 8  # ranks; the findings name any of fewer


def listed(ranks: Ints) -> str:
    """Such as `ranks 0-3, 8 and 12 more`."""
    starts = run_starts(ranks - np.arange(len(ranks)))
    ends = np.concatenate([starts[1:], [len(ranks)]])
    shown = zip(ranks[starts[:_MOST_RANGES]], ranks[ends[:_MOST_RANGES] - 1], strict=True)
    text = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in shown)
    if len(starts) > _MOST_RANGES:
        text += f" and {len(ranks) - starts[_MOST_RANGES]:,} more"
    return f"rank {text}" if len(ranks) == 1 else f"ranks {text}"


def sentence(profile: Profile, metric: int, group: Group) -> str:
    who = listed(profile.ranks[group.members]).capitalize()
    if not (trait := group.trait):
        return f"{who} {'is' if len(group.members) == 1 else 'are'} the largest group."
    amount = seconds if profile.metrics[metric].is_time else "{:,.0f}".format
    name = short_name(display_names(profile.functions)[trait.function], _NAME_ROOM)
    verb = "is an outlier" if len(group.members) == 1 else "are outliers"
    if not group.are_outliers:
        verb = "differs" if len(group.members) == 1 else "are alike"
    return (
        f"{who} {verb}: {name} takes {amount(trait.mean)} there, against {amount(trait.usual)} "
        "in the largest group."
    )


def for_overview(profile: Profile, metric: int) -> list[str]:
    if len(profile.ranks) < _FEWEST_FOR_OVERVIEW or len(found := groups_of(profile, metric)) == 1:
        return []
    others = found[1 : 1 + _MOST_IN_OVERVIEW]
    sentences = " ".join(sentence(profile, metric, group) for group in others)
    return [f"The ranks form {len(found)} groups. {sentences} See --view groups."]


def document(profile: Profile, metric: int) -> list[dict[str, Any]]:
    return [
        {
            "ranks": profile.ranks[group.members].tolist(),
            "outliers": group.are_outliers,
            "function": group.trait and profile.functions[group.trait.function].name,
            "mean": group.trait and group.trait.mean,
            "usual": group.trait and group.trait.usual,
        }
        for group in groups_of(profile, metric)
    ]


def why_one(profile: Profile) -> str:
    if profile.summarized:
        return "This profile is a summary, and has no single ranks."
    if len(profile.ranks) < 3:
        return "Groups need at least three ranks."
    return f"No function's time sets any of the {len(profile.ranks):,} ranks clearly apart."


def text(profile: Profile, query: Query) -> str:
    if len(found := groups_of(profile, query.metric)) == 1:
        return tables.paragraph(f"{why_one(profile)} See --view threads.")
    width = len(counted(len(found[0].members), "rank"))
    lines = (
        tables.paragraph(
            sentence(profile, query.metric, group),
            f"{counted(len(group.members), 'rank'):>{width}}  ",
        )
        for group in found
    )
    return "\n".join([*lines, "", f"Next: add --rank {profile.ranks[found[1].members[0]]}"])


VIEW = View.of_profile(text, ("thread", "metric"))
