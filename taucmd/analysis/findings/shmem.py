"""The finding about waiting in OpenSHMEM."""

from collections.abc import Iterator

from taucmd.analysis.findings.evidence import COSTLY, NOISE_SECONDS, Claim, Evidence
from taucmd.data.functions import Role


def rules(run: Evidence) -> Iterator[Claim]:
    calls = run.profile.has_role([Role.SHMEM])
    if (time := run.exclusive.mean[calls].sum()) > max(2 * COSTLY * run.total, NOISE_SECONDS):
        top = run.largest(run.exclusive.mean, calls)
        yield Claim(
            "shmem_wait",
            f"Waiting in OpenSHMEM: {time / run.total:.0%} of the time, most in {run.name(top)}.",
            {"seconds": time, "share": time / run.total},
            saving=time,
            function=top,
        )
