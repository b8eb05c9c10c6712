"""Findings about GPUs: copies, idle time, and kernels that are shorter than their launch."""

from collections.abc import Iterator

from taucmd.analysis import devices, host_code
from taucmd.analysis.findings.evidence import SAVING, Claim, Evidence, Figures, file_and_line
from taucmd.analysis.host_code import HostCode
from taucmd.analysis.wording import counted, seconds
from taucmd.data.functions import Role

_BUSY, _IDLE = 0.5, 0.2  # shares of the run
_WORTH_NAMING = 0.15  # of the idle time
_SLOWEST_LAUNCH = 200e-6  # seconds; a slower one is compiling, or waiting in a full queue


class _Devices:
    """Seconds are those of one device."""

    def __init__(self, run: Evidence) -> None:
        self.use = devices.use_of(run.profile)
        self.count = self.use.devices if self.use else run.profile.rank_count
        per_rank = self.count / run.profile.rank_count
        self.kernels = run.mean_time_in(Role.KERNEL, Role.IN_DEVICE_MEMORY) / per_rank
        self.copies = run.mean_time_in(Role.COPY) / per_rank
        self.busy = self.use.busy if self.use else self.kernels + self.copies
        self.launched = devices.launched(run.profile, run.metric, self.use)

    @property
    def figures(self) -> Figures:
        return {"kernel_seconds": self.kernels, "copy_seconds": self.copies}


def _origin(run: Evidence, work: devices.Launched) -> str:
    call = "" if work.call is None else f" by {run.name(work.call)}"
    return call + ("" if work.caller is None else f" in {run.name(work.caller)}")


def _copies(run: Evidence, used: _Devices) -> Iterator[Claim]:
    exposed = min(used.copies, used.busy - used.kernels)  # Kernels may hide the rest.
    if used.copies <= used.kernels or not run.is_costly(exposed):
        return
    text = (
        f"Copies outweigh kernels: the device copies for {seconds(used.copies)} and computes for "
        f"{seconds(used.kernels)}."
    )
    copies = [each for each in used.launched if run.profile.roles[each.function] == Role.COPY]
    top = max(copies, key=lambda each: each.seconds, default=None)
    if top:
        times = round(top.times / used.count)
        text += (
            f" The longest, with {seconds(top.seconds / used.count)} in {counted(times, 'call')}, "
            f"is {run.name(top.function)}{_origin(run, top)}."
        )
    remedy = f"Keeping the data there could save up to {SAVING}."
    yield Claim("device_copies", text, used.figures, remedy, exposed, top.caller if top else None)


def _too_short(run: Evidence, used: _Devices) -> list[devices.Launched]:
    """None of them if that costs little, or if the device is kept busy all the same."""
    short = [
        each
        for each in used.launched
        if run.profile.roles[each.function] == Role.KERNEL
        and each.seconds < each.launch_seconds < _SLOWEST_LAUNCH * each.times
    ]
    cost = sum(each.launch_seconds for each in short) / used.count
    are_many = sum(each.times for each in short) >= devices.MANY_LAUNCHES * used.count
    idle = used.use.idle if used.use else run.elapsed - used.busy
    return short if are_many and run.is_costly(min(cost, idle)) else []


def _short_kernels(run: Evidence, used: _Devices) -> Iterator[Claim]:
    if not (short := _too_short(run, used)):
        return
    top = max(short, key=lambda each: each.launch_seconds)
    cost = sum(each.launch_seconds for each in short) / used.count
    kernel, launch = top.seconds / top.times, top.launch_seconds / top.times
    others = len({each.function for each in short}) - 1
    yield Claim(
        "short_kernels",
        f"Short kernels: {run.name(top.function)} runs for {seconds(kernel)} at a time, while each "
        f"of its {top.times / used.count:,.0f} launches{_origin(run, top)} costs about "
        f"{seconds(launch)}."
        + (f" {others} more {'is' if others == 1 else 'are'} like it." if others else ""),
        {"kernel_seconds": kernel, "launch_seconds": launch, "launches": top.times / used.count},
        f"Fewer launches with more work in each could save up to {SAVING}.",
        min(cost, used.use.idle) if used.use else cost,
        top.function,
    )


def _host_place(run: Evidence, code: HostCode, idle: float) -> str:
    caller = "" if code.caller is None else f" called from {run.name(code.caller)}"
    line = f", most at {file_and_line(code.file, code.line)}" if code.line else ""
    return f"{run.name(code.function)}{caller} ({code.seconds / idle:.0%}{line})"


def _worth_naming(code: list[HostCode], idle: float) -> tuple[list[HostCode], float]:
    """With the seconds that their shares are of."""
    whole = max(idle, sum(each.seconds for each in code))
    return [each for each in code[:2] if each.seconds >= _WORTH_NAMING * whole], whole


def _where_host_is(run: Evidence, named: list[HostCode], whole: float) -> str:
    """The end of a sentence about some idle time."""
    places = " and in ".join(_host_place(run, each, whole) for each in named)
    return f", while the host is in {places}." if named else "."


def _with_gaps(run: Evidence, use: devices.Use, claim: Claim) -> Claim:
    """Adds when the device idles, and what the host does meanwhile."""
    text, evidence = claim.observation, claim.evidence | {"idle_seconds": use.idle}
    if run.is_costly(outside := run.elapsed - use.busy - use.idle):
        text += f" The time before its first work and after its last is {seconds(outside)}"
        named, whole = _worth_naming(host_code.before_and_after(run.profile), outside)
        text += _where_host_is(run, named, whole)
    if not run.is_costly(use.idle):
        return Claim(claim.kind, text, evidence)
    text += f" From its first work to its last it idles for {seconds(use.idle)}"
    named, whole = _worth_naming(use.host_code, use.idle)
    text += _where_host_is(run, named, whole)
    if not named:
        return Claim(claim.kind, text, evidence)
    top = named[0]
    evidence |= {"host_seconds": top.seconds, "file": top.file, "line": top.line}
    # The time of a library's call has findings of its own.
    if not run.is_code[top.function] or devices.is_interface(run.profile.functions[top.function]):
        return Claim(claim.kind, text, evidence, function=top.function)
    remedy = (
        f"Running {run.name(top.function)} on the device, or while that works, could save up to "
        f"{SAVING}."
    )
    return Claim(claim.kind, text, evidence, remedy, top.seconds * use.idle / whole, top.function)


def _idle(run: Evidence, used: _Devices) -> Iterator[Claim]:
    has_gaps = used.use and used.use.idle >= _IDLE * run.elapsed and run.is_costly(used.use.idle)
    if not used.kernels or not (has_gaps or used.busy < _BUSY * run.elapsed):
        return
    claim = Claim(
        "device_idle",
        f"Idle device: it works for {used.busy / run.elapsed:.0%} of the run "
        f"({seconds(used.busy)}).",
        used.figures | {"busy_seconds": used.busy},
    )
    yield _with_gaps(run, used.use, claim) if used.use else claim


NEEDS_ALL_THREADS = True


def rules(run: Evidence) -> Iterator[Claim]:
    has_work = run.profile.has_role([Role.KERNEL, Role.COPY]).any()
    if not has_work or devices.lacks_times(run.profile):
        return
    used = _Devices(run)
    for rule in (_copies, _short_kernels, _idle):
        yield from rule(run, used)
