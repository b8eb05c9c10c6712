"""Puts causes before their symptoms, and counts no saving twice."""

from taucmd.analysis.findings.evidence import NOISE_SECONDS, RANGE, SAVING, Claim, Evidence, Finding
from taucmd.analysis.wording import seconds

_FIRST = ("crash", "memory_leak", "shared_cores")
_OF_TRACE = ("late_sender", "late_receiver", "collective_wait")

# For a kind of finding, the kinds whose savings can hold the same seconds. Each comes after those.
_CAUSES = {
    "slow_steps": ("shared_cores",),
    "drift": ("shared_cores",),
    "load_imbalance": ("shared_cores",),
    "thread_imbalance": ("shared_cores",),
    "lock_wait": ("shared_cores",),
    "shmem_wait": ("shared_cores",),
    "off_cpu": ("io",),
    **dict.fromkeys(_OF_TRACE, ("shared_cores", "load_imbalance")),
    "critical_path": ("shared_cores",),
    "small_messages": ("shared_cores", *_OF_TRACE),
    "mpi_wait": ("shared_cores", "io", "small_messages", *_OF_TRACE),
}
# These name a part of one function's time, as a hot spot does. The first to name a function counts.
_OF_A_FUNCTION = ("overhead", "page_faults", "device_idle", "hot_spot", "critical_path")

# These hold the seconds of the findings about what their cause was doing.
_OF_STEPS = ("slow_steps", "drift")
_OF_ACTIVITY = {"io": ("io", "off_cpu"), "waiting": ("off_cpu",), "mpi": ("mpi_wait",)}

_TITLES = {
    "shared_cores": "the shared cores",
    "load_imbalance": "the load imbalance",
    "small_messages": "the small messages",
    "slow_steps": "the slow steps",
    "drift": "the drift",
    "io": "the I/O",
    "device_idle": "the idle device",
    "hot_spot": "the hot spot",
    "unoptimized": "the unoptimized code",
    "denormals": "the subnormal numbers",
    "strided_access": "the strided access",
    "slow_instructions": "the slow instructions",
    "memory_bound": "the wait for memory",
    "scalar_loop": "the scalar code",
    "narrow_vectors": "the narrow vectors",
    "overhead": "the overhead",
    "page_faults": "the page faults",
    "late_sender": "the late senders",
    "late_receiver": "the late receivers",
    "collective_wait": "the waits at collectives",
}
_LEAST_REMAINDER = 0.25  # of its own saving; with less left, a finding is only a symptom


def _explains(cause: Claim, symptom: Claim) -> bool:
    is_general = symptom.kind in _OF_A_FUNCTION and not symptom.explained
    if is_general and symptom.function in cause.explained:
        return True
    if cause.kind in _OF_A_FUNCTION and symptom.kind in _OF_A_FUNCTION:
        is_earlier = _OF_A_FUNCTION.index(cause.kind) < _OF_A_FUNCTION.index(symptom.kind)
        return is_earlier and cause.function is not None and cause.function == symptom.function
    if cause.kind in _OF_STEPS and symptom.kind not in _OF_STEPS:
        is_its_kind = symptom.kind in _OF_ACTIVITY.get(str(cause.evidence.get("activity")), ())
        return is_its_kind or (is_general and symptom.function == cause.function is not None)
    if (cause.kind, symptom.kind) == ("overhead", "mpi_wait"):
        return cause.function == symptom.function
    return cause.kind in _CAUSES.get(symptom.kind, ())


def _depth(claim: Claim) -> int:
    """Larger than that of any claim that can explain it."""
    others = (kind for kind in _CAUSES if kind not in (*_OF_A_FUNCTION, *_OF_STEPS))
    order = ["overhead", *_OF_STEPS, "io", *others, "a diagnosis", *_OF_A_FUNCTION]
    kind = "a diagnosis" if claim.explained else claim.kind
    return order.index(kind) if kind in order else -1


def _finding(run: Evidence, claim: Claim, saving: float, cause: Claim | None) -> Finding:
    name = None if claim.function is None else run.profile.functions[claim.function].name
    evidence = {
        key: float(value) if isinstance(value, float) else value
        for key, value in claim.evidence.items()
    }
    if cause and not saving:
        text = f"{claim.observation} This is counted with {_TITLES[cause.kind]} above."
        if cause.kind == "shared_cores":
            text = f"{claim.observation} Shared cores can cause that, so cure those first."
        return Finding(claim.kind, text, 0.0, name, evidence | {"cause": cause.kind})
    amount = seconds(saving) + (f" more than {_TITLES[cause.kind]}" if cause else "")
    text = f"{claim.observation} {claim.remedy.replace(SAVING, amount)}".rstrip()
    if claim.least_saving is not None:
        least = float(min(claim.least_saving, saving))
        text = text.replace(RANGE, f"{seconds(least)} to {amount}" if least else f"up to {amount}")
        evidence |= {"least_saving": least, "most_saving": float(saving)}
    return Finding(claim.kind, text, float(saving), name, evidence, claim.try_)


def settled(run: Evidence, claims: list[Claim]) -> list[Finding]:
    """Faults and shared cores come first, then the findings that could save the most."""
    claims = sorted(claims, key=_depth)
    found: list[Finding] = []
    causes: list[list[int]] = []
    left = run.elapsed
    for claim in claims:
        earlier = [i for i, f in enumerate(found) if f.saving and _explains(claims[i], claim)]
        saving = min(claim.saving - sum(found[i].saving for i in earlier), left)
        if earlier and saving < max(_LEAST_REMAINDER * claim.saving, NOISE_SECONDS):
            saving = 0
        main_cause = claims[max(earlier, key=lambda i: found[i].saving)] if earlier else None
        if run.core_wait_left_out and "shared_cores" in _CAUSES.get(claim.kind, ()):
            saving, main_cause = 0, Claim("shared_cores", "", {})
        found.append(_finding(run, claim, saving, main_cause))
        causes.append(earlier)
        left -= saving
    weights = [finding.saving for finding in found]
    for index in reversed(range(len(found))):
        for cause in causes[index]:
            weights[cause] = max(weights[cause], weights[index])

    def rank(index: int) -> tuple[int, float, int]:
        kind = found[index].kind
        return _FIRST.index(kind) if kind in _FIRST else len(_FIRST), -weights[index], index

    return [found[index] for index in sorted(range(len(found)), key=rank)]
