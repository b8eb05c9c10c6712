"""What holds one loop up, and what to change. A loop gets one diagnosis at most: the first here
whose evidence is clear. The benchmark `clinic` sets the ranges beside real savings."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from taucmd.analysis.wording import size
from taucmd.data.code import Build, Carried, Loop, Machine, Work

CHANGES_RESULTS = "This can change numerical results."
NATIVE = "-march=native"
NEARLY_ALL = 0.999  # of the time; a cure can make a loop hundreds of times faster

_FEWEST_SAMPLES, _FEWEST_SNAPSHOTS = 15, 5
_CLEAR, _MOSTLY = 0.3, 0.5  # shares of a loop's samples
_MUCH_ARITHMETIC = 12  # instructions; fewer leave little for a better encoding to save
_LEAST_BANDWIDTH = 4e9  # bytes a second, for a machine that is not calibrated
_SHORT, _LONG_STRIDE = 24, 1024  # instructions; bytes
_NEAR_LIMIT = 0.6  # of the calibrated bandwidth
_TLB_REACH = 16 << 20  # bytes; no processor's TLB holds more pages of 4 kB
_HUGE_PAGES = "Run with GLIBC_TUNABLES=glibc.malloc.hugetlb=1, for huge pages."
_ARITHMETIC = (Work.FLOAT, Work.DIVISION, Work.ROOT)
_FAST_MATH = ("-ffast-math", "-Ofast", "-funsafe-math-optimizations", "-fassociative-math")
_ABOUT_ALIASING = re.compile(r"alias|dependen|array bounds")


@dataclass(frozen=True)
class Setting:
    """What a loop ran in."""

    build: Build | None
    machine: Machine
    cache: int | None  # the bytes of the last level that one process can count on
    bandwidth: float | None  # bytes a second from memory for each of its threads, if calibrated

    @property
    def flags(self) -> list[str]:
        return (self.build.flags if self.build else None) or []


@dataclass(frozen=True)
class Diagnosis:
    kind: str
    says: str  # completes "The loop at FILE:LINE ..."
    gain: tuple[float, float]  # the least and the most of the loop's time that the cure saves
    flags: tuple[str, ...] = ()  # to build with
    change: str = ""  # or what else to do
    changes_results: bool = False
    evidence: dict[str, float | str | None] = field(default_factory=dict)


def _busy(loop: Loop, *works: Work) -> float:
    return sum(loop.busy.get(work, 0) for work in works)


def _lacks_avx(loop: Loop, setting: Setting) -> bool:
    return loop.body.is_old_encoding and setting.machine.vector_bits >= 256


def _flags_to_vectorize(loop: Loop, setting: Setting) -> tuple[str, ...]:
    """Those that it lacks."""
    body, flags, wanted = loop.body, setting.flags, []
    level = setting.build.level if setting.build else None
    is_gcc = bool(setting.build and setting.build.compiler.startswith("GNU"))
    if level in ("-O", "-O1", "-Og", "-Os", "-Oz") or (is_gcc and level == "-O2"):
        wanted.append("-O3")
    if _lacks_avx(loop, setting):
        wanted.append(NATIVE)
    if not any(flag in flags for flag in _FAST_MATH):
        if body.carried == Carried.SUM or body.has_branches or loop.math_functions:
            wanted.append("-ffast-math")
        elif any(name.startswith("sqrt") for name in body.calls):
            wanted.append("-fno-math-errno")
    return tuple(wanted)


def _rounds_otherwise(flags: tuple[str, ...]) -> bool:
    """-march=native lets the compiler fuse a multiplication and an addition."""
    return NATIVE in flags or "-ffast-math" in flags


def _page_faults(loop: Loop, setting: Setting) -> Diagnosis | None:
    """The kernel's time for them looks like the loop's own, and would be blamed on its code."""
    memory, rate = loop.memory, loop.memory.faults_a_second
    if not rate or memory.faulting_share < _CLEAR:
        return None
    touches = "touches memory that was freed and allocated again"
    change = (
        "Allocate that memory once, or have glibc keep it: run with MALLOC_MMAP_MAX_=0 "
        "MALLOC_TRIM_THRESHOLD_=-1."
    )
    if memory.is_first_touch:
        touches, change = "touches memory for the first time", "Make its arrays smaller."
        if setting.machine.can_ask_for_huge_pages:
            change = f"{_HUGE_PAGES} They serve what malloc, new and ALLOCATE give."
    return Diagnosis(
        "page_faults",
        f"{touches}, and about {memory.faulting_share:.0%} of its time goes to page faults",
        (0, min(1.5 * memory.faulting_share, NEARLY_ALL)),
        change=change,
        evidence={"faults_a_second": rate, "faulting_share": memory.faulting_share},
    )


def _denormals(loop: Loop, setting: Setting) -> Diagnosis | None:
    if loop.snapshots < _FEWEST_SNAPSHOTS or loop.subnormal_share < _CLEAR:
        return None
    is_intel = "Intel" in setting.machine.processor  # Others lose far less on them.
    return Diagnosis(
        "denormals",
        f"had subnormal numbers in its registers in {loop.subnormal_share:.0%} of "
        f"{loop.snapshots} snapshots",
        (0.3, NEARLY_ALL) if is_intel else (0, 0.8),
        change="Flush them to zero, with _MM_SET_FLUSH_ZERO_MODE in C or ieee_set_underflow_mode "
        "in Fortran, or scale the values.",
        changes_results=True,
        evidence={"subnormal_share": loop.subnormal_share, "snapshots": loop.snapshots},
    )


def _strided(loop: Loop, setting: Setting) -> Diagnosis | None:
    memory, caches = loop.memory, setting.machine.caches
    is_small = caches and memory.footprint is not None and memory.footprint < 4 * caches[0].size
    if not memory.stride or is_small:
        return None
    says = f"steps {size(memory.stride)} through memory from one element to the next"
    # The samples of a short sum are at its additions, whatever those wait for.
    is_short_sum = loop.body.carried == Carried.SUM and sum(loop.body.mix.values()) <= _SHORT
    if memory.strided_share >= _CLEAR:
        says += f", and {memory.strided_share:.0%} of its samples wait for that"
    elif is_short_sum and memory.stride >= _LONG_STRIDE:
        says += ", and adds them up in strict order"
    else:
        return None
    return Diagnosis(
        "strided_access",
        says,
        (0.3 * memory.strided_share, NEARLY_ALL),
        change="Swap the loops, or change the layout, so that the innermost loop goes through "
        "neighbouring elements. If that reorders a sum, it can change numerical results.",
        evidence={"stride": memory.stride, "waiting_share": memory.strided_share},
    )


def _slow(loop: Loop, setting: Setting) -> Diagnosis | None:
    body, flags = loop.body, _flags_to_vectorize(loop, setting)
    calls = f"calls of {' and '.join(loop.math_functions[:2]) or 'the math library'}"
    shares = {
        "atomic operations": _busy(loop, Work.ATOMIC),
        "integer divisions": _busy(loop, Work.INTEGER_DIVISION),
        "divisions": _busy(loop, Work.DIVISION),
        "square roots": _busy(loop, Work.ROOT),
        calls: _busy(loop, Work.MATH_LIBRARY),
    }
    what = max(shares, key=shares.__getitem__)
    if (share := shares[what]) < _CLEAR:
        return None
    change, changes_results = "", True
    if what == "atomic operations":
        change = "Sum into a variable of each thread's own, as OpenMP's reduction clause does."
    elif what == "integer divisions":
        change = "Make the divisor a constant, or keep a counter that wraps around in its place."
        changes_results = False
    elif what == calls:
        change = (
            "Take what does not change out of the loop, write small powers as products, or use a "
            "table."
        )
    elif what == "divisions" and body.has_fixed_divisor:
        change = "The divisor stays the same: multiply by its reciprocal."
    elif not (flags and loop.is_innermost and body.carried != Carried.RECURRENCE):
        return None  # They may well be needed.
    is_sure = bool(change) and what != calls
    return Diagnosis(
        "slow_instructions",
        f"spends {share:.0%} of its samples on {what}",
        (0.3 * share if is_sure else 0, min(share + 0.3, NEARLY_ALL)),
        () if change else flags,
        change,
        changes_results if change else _rounds_otherwise(flags),
        {"instructions": what, "waiting_share": share},
    )


def _is_beyond_cache(loop: Loop, setting: Setting) -> bool:
    footprint = loop.memory.footprint
    return bool(footprint and setting.cache and footprint >= 1.5 * setting.cache)


def _streaming_rate(setting: Setting) -> float:
    return setting.bandwidth / 2 if setting.bandwidth else _LEAST_BANDWIDTH


def _streams_from_memory(loop: Loop, setting: Setting) -> bool:
    """So fast that better instructions would only make it wait."""
    rate = loop.memory.bytes_a_second or 0
    return _is_beyond_cache(loop, setting) and rate >= _streaming_rate(setting)


def _memory_evidence(loop: Loop, setting: Setting) -> dict[str, float | str | None]:
    return {
        "waiting_share": _busy(loop, Work.MEMORY),
        "footprint": loop.memory.footprint,
        "cache": setting.cache,
        "bytes_a_second": loop.memory.bytes_a_second,
    }


def _scattered(loop: Loop, setting: Setting) -> Diagnosis | None:
    """Each access then waits for its page's address too, even if the data is in the cache."""
    memory, share = loop.memory, _busy(loop, Work.MEMORY)
    is_scattered = memory.irregular_share >= share / 2 or not loop.is_innermost
    if share < _MOSTLY or not is_scattered or not memory.footprint:
        return None
    has_small_pages = setting.machine.can_ask_for_huge_pages
    if not (_is_beyond_cache(loop, setting) or (has_small_pages and memory.footprint > _TLB_REACH)):
        return None
    says = f"waits for memory in {share:.0%} of its samples, over about {size(memory.footprint)}"
    change = "Sort or pack the data so that what is used together lies together."
    return Diagnosis(
        "memory_bound",
        f"{says} at scattered addresses" if loop.is_innermost else says,
        (0, min(share, 0.95)),
        change=f"{_HUGE_PAGES} {change}" if has_small_pages else change,
        evidence=_memory_evidence(loop, setting),
    )


def _streaming(loop: Loop, setting: Setting) -> Diagnosis | None:
    share, rate = _busy(loop, Work.MEMORY), loop.memory.bytes_a_second
    is_near_limit = bool(rate and setting.bandwidth and rate >= _NEAR_LIMIT * setting.bandwidth)
    if not _is_beyond_cache(loop, setting) or not (share >= _MOSTLY or is_near_limit):
        return None
    known_rate = rate or loop.memory.peak_bytes_a_second
    if known_rate and known_rate < _streaming_rate(setting):
        return None  # It works on what it has fetched for a good while.
    says = (
        f"goes through about {size(loop.memory.footprint or 0)} with "
        f"{size(setting.cache or 0)} of cache"
    )
    if rate:
        says += f", at an estimated {rate / 1e9:.1f} GB/s a thread"
    if rate and setting.bandwidth:
        says += f" where the calibration reached {setting.bandwidth / 1e9:.1f}"
    if share >= _MOSTLY:
        says += f", and {share:.0%} of its samples wait for that"
    return Diagnosis(
        "memory_bound",
        says,
        (0, min(max(share, _MOSTLY), 0.95)),
        change="Do more with the data while it is in the cache: fuse or block loops, or use "
        "smaller types. Those can change numerical results.",
        evidence=_memory_evidence(loop, setting),
    )


def _scalar(loop: Loop, setting: Setting) -> Diagnosis | None:
    body, flags = loop.body, _flags_to_vectorize(loop, setting)
    arithmetic = sum(body.mix.get(work, 0) for work in _ARITHMETIC)
    is_scalar = body.element_bits in (32, 64) and not body.vector_bits and not loop.has_vector_twin
    if not is_scalar or body.carried == Carried.RECURRENCE or loop.memory.stride:
        return None
    if (
        arithmetic < 0.14 * sum(body.mix.values())
        or _busy(loop, Work.CALL, Work.MATH_LIBRARY) > _CLEAR
        or _streams_from_memory(loop, setting)
    ):
        return None
    says = "computes on one number at a time"
    evidence: dict[str, float | str | None] = {
        "remark": loop.remark or None,
        "arithmetic": arithmetic,
    }
    has_obstacle = body.irregular_accesses or body.has_conditional_stores or body.makes_calls
    if has_obstacle or not loop.is_innermost:
        # It will hardly be vectorized, but the same flags do scalar work in fewer instructions too.
        slow = _busy(loop, Work.DIVISION, Work.ROOT, Work.MATH_LIBRARY)  # They would stay so.
        is_computing = _busy(loop, Work.FLOAT, Work.SHUFFLE) >= _CLEAR > slow
        if not (_lacks_avx(loop, setting) and is_computing and arithmetic >= _MUCH_ARITHMETIC):
            return None
        says += ". It is unlikely to vectorize, but it also lacks AVX and fused multiply-add"
        flags = flags if body.carried == Carried.SUM else (NATIVE,)
        return Diagnosis("scalar_loop", says, (0, 0.35), flags, "", True, evidence)
    if body.carried == Carried.SUM:
        says += ", and adds up a sum or seeks an extreme in strict order"
    says += f'; the compiler says "{loop.remark}"' if loop.remark else ""
    if set(flags) - {NATIVE}:
        gain = (0 if body.has_branches else 0.15, 0.95)
        return Diagnosis("scalar_loop", says, gain, flags, "", _rounds_otherwise(flags), evidence)
    if _ABOUT_ALIASING.search(loop.remark):
        change = "If its arrays do not overlap, say so with restrict or with `omp simd`."
        return Diagnosis("scalar_loop", says, (0, 0.9), (), change, False, evidence)
    return Diagnosis("scalar_loop", says, (0, 0.8), flags, "", True, evidence) if flags else None


def _narrow(loop: Loop, setting: Setting) -> Diagnosis | None:
    if loop.body.vector_bits != 128 or not _lacks_avx(loop, setting):
        return None
    if _streams_from_memory(loop, setting):
        return None
    widest = setting.machine.vector_bits
    is_computing = _busy(loop, Work.MEMORY) < _MOSTLY and loop.is_innermost
    return Diagnosis(
        "narrow_vectors",
        f"computes on 128 bits at a time, and this processor has {widest}",
        (0.1 if is_computing else 0, 1 - 64 / widest),
        (NATIVE,),
        changes_results=True,
        evidence={"vector_bits": 128, "machine_bits": widest},
    )


_RULES: tuple[Callable[[Loop, Setting], Diagnosis | None], ...] = (
    _page_faults,
    _denormals,
    _strided,
    _slow,
    _scattered,
    _streaming,
    _scalar,
    _narrow,
)


def diagnosis(loop: Loop, setting: Setting) -> Diagnosis | None:
    if loop.samples < _FEWEST_SAMPLES or loop.is_installed or loop.is_unoptimized:
        return None
    return next(filter(None, (rule(loop, setting) for rule in _RULES)), None)
