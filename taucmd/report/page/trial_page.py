"""The page of one trial. scripts/data.d.ts describes its data."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from taucmd.analysis.efficiency import efficiency
from taucmd.analysis.findings import Finding, Overhead, findings
from taucmd.analysis.narrowing import NO_RHYTHM, why_no_axis
from taucmd.analysis.rank_groups import Group, groups_of
from taucmd.data.functions import Role
from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.report import as_json
from taucmd.report.page import cells, details, items, rank_rows, timeline
from taucmd.report.page.excerpts import excerpts
from taucmd.report.page.html import render
from taucmd.report.page.items import Items
from taucmd.report.page.leads import Lead, leads_of
from taucmd.report.page.over_time import over_time
from taucmd.report.page.rank_rows import RankRows
from taucmd.report.query import Query
from taucmd.report.text import overview, resource_notes
from taucmd.report.views import groups, steps

_MOST_STEPS = 2000


def _finding(
    profile: Profile, finding: Finding, lead: Lead, rows: RankRows, functions: Items
) -> dict[str, Any]:
    is_said = not finding.try_ or finding.try_ in finding.text
    return {
        "kind": finding.kind,
        "text": finding.text,
        "advice": "" if is_said else finding.try_,
        "function": None if lead.function is None else int(functions.numbers[lead.function]),
        "rows": rows.keys_of(np.isin(profile.threads[:, 0], lead.ranks)),
        "ranks": groups.listed(np.array(sorted(lead.ranks))) if lead.ranks else "",
        "place": lead.place and {"file": lead.place[0], "line": lead.place[1]},
        "window": lead.window,
        "panel": lead.panel,
    }


def _groups(
    profile: Profile, metric: int, found: list[Group], rows: RankRows, functions: Items
) -> list[dict[str, Any]]:
    return [
        {
            "text": groups.sentence(profile, metric, group),
            "ranks": len(group.members),
            "rows": rows.keys_of(np.isin(profile.rank_of, group.members)),
            "function": group.trait and int(functions.numbers[group.trait.function]),
        }
        for group in found
    ]


def _steps(profile: Profile) -> list[dict[str, Any]]:
    """Past a number, neighbours share an entry, which keeps the longest of them."""
    found = steps.document(profile, _MOST_STEPS)
    size, entries = -(-len(found) // _MOST_STEPS) or 1, []
    for part in (found[first : first + size] for first in range(0, len(found), size)):
        count = sum(step["count"] for step in part)
        total = sum(step["count"] * step["seconds"] for step in part)
        entries.append(
            {
                "number": part[0]["number"],
                "count": count,
                "start": round(part[0]["start"], 7),
                "seconds": float(f"{total / count:.5g}"),
                **({"longest": max(step["seconds"] for step in part)} if size > 1 else {}),
            }
        )
    return entries


def _with_page_functions(entries: list[dict[str, Any]], functions: Items) -> list[dict[str, Any]]:
    numbers = functions.numbers.tolist()
    return [
        entry
        | {"function": numbers[entry["function"]]}
        | ({"callers": [numbers[each] for each in entry["callers"]]} if "callers" in entry else {})
        for entry in entries
    ]


def _figures(profile: Profile, rows: RankRows, kept: dict[str, Items]) -> dict[str, Any]:
    tables = {"functions": profile.flat, "paths": profile.tree}
    tables |= dict.fromkeys(("lines", "loops"), profile.line_rows)
    found = {name: cells.added_up(each, rows, kept[name].numbers) for name, each in tables.items()}
    wholes = cells.on_rows(profile.summaries.by_role, rows.of_thread, np.zeros(len(Role), np.int32))
    found["activities"] = replace(wholes, inclusive=wholes.exclusive)
    return {
        "functions": kept["functions"].entries,
        "paths": _with_page_functions(kept["paths"].entries, kept["functions"]),
        "lines": _with_page_functions(kept["lines"].entries, kept["functions"]),
        "loops": kept["loops"].entries,
        "leftOut": {name: each.left_out for name, each in kept.items()},
        "cells": {name: cells.document(each) for name, each in found.items()},
        "extremes": items.extremes_of(profile, kept["functions"]),
    }


def _kept(profile: Profile, rows: RankRows, named: list[int]) -> dict[str, Items]:
    cells_of_one = len(rows) * len(profile.metrics)
    paths, lines = items.paths_of(profile, cells_of_one), items.lines_of(profile, cells_of_one)
    for entry in (*paths.entries, *lines.entries):
        named = [*named, entry["function"], *entry.get("callers", ())]
    functions = items.functions_of(profile, cells_of_one, named)
    return {
        "functions": functions,
        "paths": paths,
        "lines": lines,
        "loops": items.loops_of(profile),
    }


def _described(result: Result, overhead: Overhead | None) -> dict[str, Any]:
    profile = result.require_profile()
    notes = overview.caveats(result) + ([overview.overhead_sentence(overhead)] if overhead else [])
    return {
        "part": ", in ".join(result.part),
        "notes": notes,
        "crashes": ["\n".join(lines) for lines in resource_notes.crash_stacks(profile)],
        "efficiency": as_json.efficiencies(efficiency(result.whole or profile)),
        "metrics": [{"name": each.name, "isTime": each.is_time} for each in profile.metrics],
        "metadata": [{"name": k, "value": v} for k, v in overview.described(result).items()],
        "calibration": profile.code.calibration and asdict(profile.code.calibration),
        "whyNoTime": "" if profile.axis else why_no_axis(result),
    }


def trial_page(result: Result, query: Query, overhead: Overhead | None) -> str:
    profile, metric = result.require_profile(), query.metric
    found, stepping = findings(result, overhead), steps.found_in(profile)
    leads = leads_of(profile, profile.time_metric or 0, found, stepping and stepping[0])
    alike = groups_of(profile, metric)
    rows = rank_rows.rows_of(profile, alike, [rank for lead in leads for rank in lead.ranks])
    named = [lead.function for lead in leads if lead.function is not None]
    kept = _kept(profile, rows, named + [group.trait.function for group in alike if group.trait])
    moments = [moment for lead in leads for moment in lead.window or ()]
    functions, numbers = kept["functions"], {name: each.numbers for name, each in kept.items()}
    time = over_time(profile, profile.axis, rows, numbers, moments) if profile.axis else None
    views = details.optional_views(result, metric)
    places = [
        *(lead.place for lead in leads if lead.place),
        *(
            (each["file"], each["line"])
            for each in (*kept["lines"].entries, *kept["loops"].entries)
        ),
        *(place for view in views for table in view["tables"] for place in table["places"]),
    ]
    data = {
        **_described(result, overhead),
        **_figures(profile, rows, kept),
        "time": time and time.document,
        "metric": metric,
        "rows": rows.entries,
        "findings": [
            _finding(profile, *pair, rows, functions) for pair in zip(found, leads, strict=True)
        ],
        "groups": _groups(profile, metric, alike, rows, functions) if alike[1:] else [],
        "steps": _steps(profile),
        "aboutSteps": steps.sentence(profile, *stepping) if stepping else NO_RHYTHM,
        "sources": excerpts(profile.read_sources(), places),
        "messages": details.messages(result, rows, time),
        "events": details.user_events(profile, rows, time),
        "placement": details.placement(profile, rows),
        "views": views,
        "trace": result.trace and timeline.trace_document(result.trace, query),
    }
    return render("trial.js", overview.title(result), overview.facts(result), data)
