"""Findings about MPI's ranks: uneven work, waiting, and floods of small messages."""

from collections.abc import Iterator

from taucmd.analysis import mpi, sampling_error, summary
from taucmd.analysis.efficiency import Efficiency
from taucmd.analysis.findings.evidence import (
    COSTLY,
    NOISE_SECONDS,
    SAVING,
    Claim,
    Evidence,
    Figures,
)
from taucmd.analysis.wording import ranks, seconds, size
from taucmd.data.columns import Floats, sum_by
from taucmd.data.functions import MPI_CALLS, WORK, Role

_WAITING, _BALANCED = 0.10, 0.9
_FLOOD_MESSAGES, _FLOOD_RATE, _FLOOD_BYTES = 5000, 1000, 1024  # per rank; per second; mean


def _uneven_function(run: Evidence, busiest: int) -> tuple[int, Floats] | None:
    """What the busiest rank has the most more of than the mean one, and its time on each rank. None
    if that is within the sampling error. Of a team, the thread that calls MPI is compared."""
    profile = summary.restricted(run.profile, None, 0) if run.teams else run.profile
    values = summary.functions(profile, run.metric).exclusive
    rows = profile.flat.of_threads(profile.rank_of == busiest).whole()
    excess = sum_by(rows.item, rows.exclusive[:, run.metric], len(run.is_mpi)) - values.mean
    function = run.largest(excess, profile.has_role(WORK | {Role.ROOT, Role.OFF_CPU}))
    variance = sampling_error.Samples(profile, run.metric).by_function()[function]
    if excess[function] <= sampling_error.margin(variance, profile.rank_count, "max"):
        return None
    return function, summary.across_ranks(profile, run.metric, [function])[0]


def _imbalance(run: Evidence, efficiency: Efficiency) -> Iterator[Claim]:
    useful, balance, numbers = (
        efficiency.useful,
        efficiency.of_ranks.load_balance,
        run.profile.ranks,
    )
    saving = useful.max() - useful.mean()
    if balance >= _BALANCED or saving < max(NOISE_SECONDS, COSTLY * efficiency.runtime):
        return
    function, times = _uneven_function(run, int(useful.argmax())) or (None, useful)
    name, try_ = "the work outside MPI", None
    role = Role.ROOT if function is None else run.profile.functions[function].role
    if function is not None and role != Role.ROOT:
        name = "being blocked, off the CPU," if role == Role.OFF_CPU else run.name(function)
    elif not run.record.setting("sample", False):
        try_ = "tau measurement edit --sample"
    slow = numbers[times >= times.max() - (times.max() - times.mean()) / 10].tolist()
    evidence: Figures = {
        "load_balance": balance,
        "ranks": slow,
        "most": times.max(),
        "least": times.min(),
        "error": 0.0 if function is None else run.error(function, "max"),
    }
    yield Claim(
        "load_imbalance",
        f"Load imbalance: {name} takes {seconds(times.max())} on {ranks(slow)} but "
        f"{seconds(times.min())} on rank {numbers[times.argmin()]}; load balance is {balance:.2f}.",
        evidence,
        f"Spreading it evenly could save {SAVING}.",
        saving,
        function,
        try_,
    )


def _least_in_mpi(efficiency: Efficiency, in_mpi: Floats) -> float:
    """What MPI costs the rank that the others wait for. Even work would not save that."""
    return float(in_mpi[efficiency.useful.argmax()])


def _waiting(run: Evidence, efficiency: Efficiency, in_mpi: Floats) -> Iterator[Claim]:
    share = efficiency.mpi_share or 0
    call = run.largest(
        run.exclusive.mean, run.profile.has_role(MPI_CALLS - {Role.MPI_START_OR_END})
    )
    if share - run.error(call) / efficiency.runtime < _WAITING or in_mpi.max() < NOISE_SECONDS:
        return
    saving, try_ = _least_in_mpi(efficiency, in_mpi), None
    if saving < in_mpi.mean() / 2:
        remedy = f"That is mostly waiting for slower ranks; faster MPI saves only {SAVING}."
    else:
        remedy = (
            "Even the busiest rank waits: for data on its way, or for ranks that are slow by "
            f"turns. Curing that could save up to {SAVING}."
        )
        try_ = "tau select trace" if run.record.setting("trace") == "none" else None
    rank = int(summary.ranks_at_extremes(run.profile, run.metric, call)[1])
    when = "in this part of the run" if run.profile.is_partial else "from MPI_Init to MPI_Finalize"
    yield Claim(
        "mpi_wait",
        f"Waiting in MPI: {share:.0%} of the time {when}, most in "
        f"{run.name(call)} (up to {seconds(run.exclusive.max[call])}, on rank {rank}).",
        {"share": share, "seconds": in_mpi.mean(), "error": run.error(call), "rank": rank},
        remedy,
        saving,
        call,
        try_,
    )


def _small_messages(run: Evidence, efficiency: Efficiency, in_mpi: Floats) -> Iterator[Claim]:
    sent = mpi.sent(run.profile)
    if not sent or sent.mean >= _FLOOD_BYTES:
        return
    each = sent.count / run.profile.rank_count
    calls = run.profile.has_role([Role.MPI_POINT_TO_POINT])
    saving = min(run.exclusive.mean[calls].sum(), _least_in_mpi(efficiency, in_mpi))
    is_flood = each >= max(_FLOOD_MESSAGES, _FLOOD_RATE * efficiency.runtime)
    if is_flood and saving >= COSTLY * efficiency.runtime:
        yield Claim(
            "small_messages",
            f"Many small messages: each rank sends {each:,.0f}, of {size(sent.mean)} on average.",
            {"messages": each, "mean_bytes": sent.mean, "seconds": run.exclusive.mean[calls].sum()},
            f"Fewer, larger ones could save up to {SAVING}.",
            saving,
        )


NEEDS_ALL_THREADS = True


def rules(run: Evidence) -> Iterator[Claim]:
    if (efficiency := run.efficiency) and (in_mpi := efficiency.in_mpi) is not None:
        yield from _imbalance(run, efficiency)
        yield from _waiting(run, efficiency, in_mpi)
        yield from _small_messages(run, efficiency, in_mpi)
