"""What to fix first: a few sentences, each with its evidence and the time that it could save.

Each module here that has a function `rules` is one family of findings. What ranks and threads do to
each other cannot be seen in a few of them, so a family that sets NEEDS_ALL_THREADS is given the
whole run even under --rank or --thread. docs/analysis.md lists the kinds.
"""

from taucmd.analysis.findings import savings
from taucmd.analysis.findings.evidence import Claim, Evidence, Finding, Overhead
from taucmd.data.result import Result
from taucmd.discovery import modules_of

__all__ = ["Finding", "Overhead", "findings"]


def findings(result: Result, measured: Overhead | None = None) -> list[Finding]:
    profile = result.profile
    if not profile or profile.time_metric is None or not profile.functions:
        return []
    run = Evidence(result, profile, profile.time_metric, measured)
    if run.total <= 0:
        return []
    whole = Evidence(result, result.whole, profile.time_metric, measured) if result.whole else run
    claims: list[Claim] = []
    for family in modules_of(__name__):
        if hasattr(family, "rules"):
            claims += family.rules(whole if getattr(family, "NEEDS_ALL_THREADS", False) else run)
    return savings.settled(whole, claims)
