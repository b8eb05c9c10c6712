"""What to fix first: a few sentences, each with its evidence and the time that it could save.

Each module here has the rules of one family. docs/analysis.md lists the kinds.
"""

from taucmd.analysis.findings import (
    code,
    cores,
    devices,
    openmp,
    overhead,
    ranks,
    resources,
    savings,
    trace,
)
from taucmd.analysis.findings.evidence import Evidence, Finding
from taucmd.analysis.findings.overhead import Overhead
from taucmd.data.result import Result

__all__ = ["Finding", "Overhead", "findings"]


def findings(result: Result, measured: Overhead | None = None) -> list[Finding]:
    profile = result.profile
    if not profile or profile.time_metric is None or not profile.functions:
        return []
    run = Evidence(profile, profile.time_metric, result.record)
    if run.total <= 0:
        return []
    # What ranks and threads do to each other cannot be seen in a few of them.
    whole = Evidence(result.whole, profile.time_metric, result.record) if result.whole else run
    claims = [claim for family in (cores, ranks, openmp) for claim in family.rules(whole)]
    claims += (claim for family in (code, resources, devices) for claim in family.rules(run))
    claims += overhead.rules(run, measured)
    if result.trace and result.trace.profile is whole.profile:
        claims += trace.rules(whole, result.trace)
    return savings.settled(whole, claims)
