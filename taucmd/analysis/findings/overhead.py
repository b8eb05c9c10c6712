"""The finding that measuring itself costs too much, with its cure."""

from collections.abc import Iterator

import numpy as np

from taucmd.analysis.findings.evidence import COSTLY, NOISE_SECONDS, Claim, Evidence, Overhead
from taucmd.analysis.wording import counted, seconds
from taucmd.data.metadata import CALL_COST
from taucmd.data.record import TrialRecord


def _cure_for_hooks(record: TrialRecord, is_mpi: bool) -> str:
    if record.setting("metrics", [])[1:]:
        without_timers = "--mpi F" if is_mpi else "--compiler-inst never"
        return (
            "tau measurement edit --metrics TIME, or let samples read the counters: "
            f"{without_timers}"
        )
    if not record.setting("throttle", True):
        return "tau measurement edit --throttle"
    calls = record.setting("throttle_num_calls", 100000)
    lower = f"--throttle-num-calls {min(calls // 10, 10000)} --throttle-per-call 10"
    return f"tau measurement edit {lower if calls > 1000 else '--compiler-inst never'}"


def _of_hooks(run: Evidence) -> Claim | None:
    calls = run.functions.calls.mean
    each = float(np.nan_to_num(run.profile.metadata.numbers(CALL_COST)[0]))
    # Reading counters is what costs, and each MPI call does that too.
    is_timed = run.is_code | run.is_mpi if run.profile.metrics[1:] else run.is_code
    cost = each * calls[is_timed].sum() * run.to_elapsed
    if run.record.setting("compensate") or not run.is_costly(cost):
        return None
    busiest = run.largest(calls, is_timed)
    cure = _cure_for_hooks(run.record, bool(run.is_mpi[busiest]))
    return Claim(
        "overhead",
        f"Measurement overhead is high: timing calls costs about {seconds(cost)}, most for "
        f"{run.name(busiest)} ({counted(round(calls[busiest]), 'call')}).",
        {"seconds": cost, "calls": calls[is_timed].sum(), "seconds_per_call": each},
        f"Cure: {cure}",
        cost,
        busiest,
        cure,
    )


def _against_baseline(run: Evidence, measured: Overhead) -> Claim | None:
    """Only where a setting can explain it: else it may as well be the machine's noise."""
    added = measured.elapsed - measured.baseline
    if measured.fraction <= 2 * COSTLY or added <= 10 * NOISE_SECONDS:
        return None
    if run.record.samples_faster_than_default():
        cure = "tau measurement edit --sampling-period 5000"
    elif run.functions.calls.mean[run.is_mpi].sum() > 1e6 * added:
        cure = "tau measurement edit --mpi F"
    else:
        return None
    return Claim(
        "overhead",
        f"Measurement overhead is high: the run took {measured.fraction:.0%} longer than its "
        f"baseline, {seconds(added)}.",
        {"seconds": added, "baseline": measured.baseline, "share": measured.fraction},
        f"Cure: {cure}",
        added,
        try_=cure,
    )


def rules(run: Evidence) -> Iterator[Claim]:
    measured = run.overhead
    if claim := _of_hooks(run) or (measured and _against_baseline(run, measured)):
        yield claim
