"""`tau trial show --json`. docs/analysis.md lists the keys."""

from dataclasses import asdict
from typing import Any

from taucmd.analysis import (
    calltree,
    crashes,
    events,
    files,
    memory,
    mpi,
    power,
    ratios,
    sampling_error,
    source,
    summary,
)
from taucmd.analysis.efficiency import Efficiency, Factors, efficiency
from taucmd.analysis.findings import Finding, Overhead, findings
from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.formats.spelling import ARROW
from taucmd.report.query import Query
from taucmd.report.text import overview, trace_shares
from taucmd.report.views import flat, groups, loops, placement, steps, timeline

# Past this many values, the per-rank lists would be most of the output.
_MOST_RANK_VALUES = 100_000


def _functions(profile: Profile, query: Query) -> list[dict[str, Any]]:
    values, samples = summary.functions(profile, query.metric), summary.sample_counts(profile)
    order = flat.function_order(profile, values, query)[query.rows]
    each_rank = not profile.summarized and len(order) * profile.rank_count <= _MOST_RANK_VALUES
    spread, derived = values.exclusive, ratios.derived(profile)
    variances = sampling_error.Samples(profile, query.metric).by_function()
    by_rank = summary.across_ranks(profile, query.metric, order).tolist() if each_rank else []
    return [
        {
            **profile.functions[f]._asdict(),
            "role": profile.functions[f].role.name.lower(),
            "calls": round(values.calls.total[f]),
            "samples": round(samples[f]),
            "exclusive": spread.total[f],
            "error": sampling_error.margin(variances[f]),
            "inclusive": values.inclusive.total[f],
            **{name: spread.of(name)[f] for name in ("mean", "min", "max", "stddev")},
            **({"derived": {name: derived[name][f] for name in derived}} if derived else {}),
            **({"by_rank": by_rank[place]} if each_rank else {}),
        }
        for place, f in enumerate(order)
    ]


def _tree(profile: Profile, metric: int) -> list[dict[str, Any]]:
    return [
        {
            "name": profile.functions[node.function].name,
            "parent": node.parent if node.depth else None,
            "callers": [profile.functions[caller].name for caller in node.callers],
            "calls": round(node.calls),
            "exclusive": node.exclusive,
            "inclusive": node.inclusive,
            "error": node.exclusive_error,
            "inclusive_error": node.inclusive_error,
        }
        for node in calltree.top_down(profile, metric, "total").each()
    ]


def _memory(profile: Profile) -> dict[str, Any]:
    found = asdict(memory.summarize(profile))
    for site in (*found["allocations"], *found["leaks"]):
        site["path"] = ARROW.join(site["path"])
    return found


def _factors(factors: Factors) -> dict[str, float]:
    return {part: getattr(factors, part) for part in ("load_balance", "communication", "parallel")}


def efficiencies(found: Efficiency | None) -> dict[str, float] | None:
    if not found:
        return None
    if not found.of_threads:
        return _factors(found.overall)
    of_ranks = {f"mpi_{part}": value for part, value in _factors(found.of_ranks).items()}
    return {**_factors(found.overall), **of_ranks, "openmp_parallel": found.openmp}


def _finding(finding: Finding) -> dict[str, Any]:
    return {key.rstrip("_"): value for key, value in asdict(finding).items()}


def _of_profile(result: Result, query: Query) -> dict[str, Any]:
    profile = result.require_profile()
    found = efficiency(result.whole or profile)
    return {
        "ranks": profile.rank_count,
        "threads": profile.summarized or len(profile.threads),
        "metric": profile.metrics[query.metric].name,
        "metrics": [metric.name for metric in profile.metrics],
        "functions": _functions(profile, query),
        "tree": _tree(profile, query.metric),
        "lines": [
            {**asdict(line), "function": profile.functions[line.function].name}
            for line in source.hot_lines(profile, query.metric, "total")
        ],
        "loops": loops.document(profile, query.metric),
        "builds": [asdict(build) for build in profile.code.builds],
        "events": [
            {"name": each.name, **each.statistics._asdict()} for each in events.listed(profile)
        ],
        "matrix": [pair._asdict() for pair in mpi.traffic_of(result).pairs()],
        "callsites": [asdict(site) for site in source.call_sites(profile, query.metric, "total")],
        "memory": _memory(profile),
        "io": [asdict(access) for access in files.summarize(profile)],
        "power": [asdict(zone) for zone in power.summarize(profile)],
        "crashes": [asdict(crash) for crash in crashes.summarize(profile)],
        "groups": groups.document(profile, query.metric),
        "placement": placement.document(profile),
        "timeline": timeline.document(profile),
        "steps": steps.document(profile),
        "mpi_share": found and found.mpi_share,
        "efficiency": efficiencies(found),
        "metadata": profile.metadata.shared,
    }


def document(result: Result, query: Query, overhead: Overhead | None) -> dict[str, Any]:
    lists = ("functions", "placement", "loops", "timeline", "steps")
    empty = {"ranks": 0, **{key: list[Any]() for key in lists}, "efficiency": None}
    return {
        "elapsed": result.elapsed,
        **(_of_profile(result, query) if result.profile else empty),
        "findings": [_finding(finding) for finding in findings(result, overhead)],
        "overhead": overhead and {**asdict(overhead), "fraction": overhead.fraction},
        "trace": result.trace and trace_shares.document(result.trace, query),
        "notes": overview.caveats(result),
        "trial": result.record and asdict(result.record),
    }
