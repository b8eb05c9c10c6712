"""Findings about GPUs, and about waiting in OpenSHMEM."""

from collections.abc import Iterator

from taucmd.analysis.findings.evidence import (
    COSTLY,
    NOISE_SECONDS,
    SAVING,
    Claim,
    Evidence,
    Figures,
)
from taucmd.analysis.wording import seconds
from taucmd.data.functions import Role

_BUSY = 0.5


def _device(run: Evidence) -> Iterator[Claim]:
    kernels = run.mean_time_in(Role.KERNEL, Role.IN_DEVICE_MEMORY)
    copies = run.mean_time_in(Role.COPY)
    evidence: Figures = {"kernel_seconds": kernels, "copy_seconds": copies}
    if copies > kernels and run.is_costly(copies):
        yield Claim(
            "device_copies",
            f"Copies outweigh kernels: the device copies for {seconds(copies)} and computes for "
            f"{seconds(kernels)}.",
            evidence,
            f"Keeping the data there could save up to {SAVING}.",
            copies,
        )
    elif kernels and kernels + copies < _BUSY * run.elapsed:
        yield Claim(
            "device_idle",
            f"Idle device: it works for {(kernels + copies) / run.elapsed:.0%} of the run "
            f"({seconds(kernels + copies)}).",
            evidence,
        )


def _shmem(run: Evidence) -> Iterator[Claim]:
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


def rules(run: Evidence) -> Iterator[Claim]:
    yield from _device(run)
    yield from _shmem(run)
