"""Where each thread ran, and how long it waited for a core."""

from typing import Any

import numpy as np

from taucmd.analysis.placement import Placements
from taucmd.data import cpu_lists
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import tables
from taucmd.report.view import ROWS, View

_WIDEST_LIST = 15


def document(profile: Profile) -> list[dict[str, Any]]:
    placements = Placements(profile)
    return [
        {
            "host": each.host,
            "rank": each.rank,
            "context": each.context,
            "thread": each.thread,
            "allowed": cpu_lists.members(each.allowed),
            "used": cpu_lists.members(each.used),
            "running": each.running,
            "waiting": each.waiting,
        }
        for each in placements.of(placements.known)
    ]


def _cpus(cpus: int) -> str:
    text = cpu_lists.text_of(cpus) or "-"
    if len(text) <= _WIDEST_LIST:
        return text
    numbers = cpu_lists.members(cpus)
    return f"{len(numbers)} in {numbers[0]}-{numbers[-1]}"


def text(profile: Profile, query: Query) -> str:
    placements = Placements(profile)
    if not len(found := placements.known):
        return "This profile does not say where its threads ran. A new trial does."
    found = found[
        np.array([query.matches(host) for host in placements.hosts])[placements.host[found]]
    ]
    shown, has_contexts = placements.of(found[query.rows]), profile.threads[found, 1].any()
    rows = [
        [
            f"{each.rank}.{each.context}" if has_contexts else str(each.rank),
            str(each.thread),
            _cpus(each.allowed),
            _cpus(each.used),
            *("-" if value is None else f"{value:.3f}" for value in (each.running, each.waiting)),
            f"{100 * (each.waiting or 0) / each.ready:.0f}" if each.ready else "-",
        ]
        for each in shown
    ]
    headers = ["rank", "thread", "allowed", "used", "running s", "core wait s", "wait %", "host"]
    names = [("", each.host) for each in shown]
    return tables.named_table(
        headers, rows, names, len(found) - len(shown), ["wait %", "running s"]
    )


VIEW = View.of_profile(text, ROWS)
