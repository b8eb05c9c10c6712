"""Measures this machine's bandwidths and peak arithmetic. A project keeps them by processor."""

import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter

from taucmd.data.code import Cache, Calibration, Level, data_caches
from taucmd.data.result import Result
from taucmd.errors import TauError, say, warn
from taucmd.settings.target import Target
from taucmd.store import drafts
from taucmd.toolchain import compilers
from taucmd.toolchain.compilation import SOURCES, arch_of, extra_flags

_FILE = "calibration.json"
_CACHE_FILES = ("level", "type", "size", "shared_cpu_list")
_LEAST_FOR_MEMORY = 256 << 20


def _caches() -> list[Cache]:
    cpu = Path(f"/sys/devices/system/cpu/cpu{min(os.sched_getaffinity(0))}")
    return data_caches(
        {name: (folder / name).read_text() for name in _CACHE_FILES if (folder / name).exists()}
        for folder in cpu.glob("cache/index*")
    )


def _build(target: Target, program: Path) -> None:
    cc = compilers.require(target.cc, "--cc")
    native = "-march=native" if os.uname().machine == "x86_64" else "-mcpu=native"
    flags = ("-std=gnu11", "-O2", native, "-ffp-contract=fast", "-pthread", "-D_GNU_SOURCE")
    includes = (f"-I{SOURCES}", f"-I{SOURCES / 'arch' / arch_of(target)}")
    source = SOURCES / "calibration/limits.c"
    compilers.run_tool([cc, *flags, *extra_flags(), *includes, source, "-o", program])


def _run(program: Path, threads: int, sizes: list[int]) -> list[str]:
    ran = subprocess.run([program, *map(str, (threads, *sizes))], capture_output=True, text=True)
    if ran.returncode:
        cause = ran.stderr.strip() or f"it ended with status {ran.returncode}"
        raise TauError(f"the calibration failed: {cause}. Run it on an idle compute node.")
    return ran.stdout.splitlines()


def _sizes(caches: list[Cache], threads: int) -> list[int]:
    """For each thread: well within each cache but beyond the one before; then far beyond all."""
    shares = [cache.size // min(cache.cpus, threads) for cache in caches]
    within = [
        min(share // 2, 6 * below) for below, share in zip([1 << 40, *shares], shares, strict=False)
    ]
    return [*within, max(4 * max(shares, default=0), _LEAST_FOR_MEMORY // threads)]


def measure(target: Target) -> Calibration:
    caches, threads = _caches(), len(os.sched_getaffinity(0))
    say(f"Measuring one CPU, and then {threads} together. This takes a few seconds.")
    with tempfile.TemporaryDirectory(prefix="taucmd-") as folder:
        _build(target, program := Path(folder, "limits"))
        name, bits, flops, *alone = _run(program, 1, _sizes(caches, 1))
        together = _run(program, threads, _sizes(caches, threads))[3:] if threads > 1 else alone
    named = [*((f"L{cache.level}", cache.size) for cache in caches), ("memory", None)]
    levels = [
        Level(*level, float(one), float(every))
        for level, one, every in zip(named, alone, together, strict=True)
    ]
    return Calibration(" ".join(name.split()), threads, int(bits), float(flops), levels)


def _kept(project: Path) -> list[Calibration]:
    if not (path := project / _FILE).exists():
        return []
    try:
        return TypeAdapter(list[Calibration]).validate_json(path.read_bytes())
    except ValueError:
        warn(f"{path} is damaged, and is ignored. Run: tau target calibrate")
        return []


def keep(calibration: Calibration, project: Path) -> None:
    others = [each for each in _kept(project) if each.processor != calibration.processor]
    with drafts.replacing(project / _FILE) as file:
        file.write(TypeAdapter(list[Calibration]).dump_json([*others, calibration], indent=1))


def calibrated(result: Result, project: Path) -> Result:
    """With the project's limits for the processor that it ran on, unless it brought its own."""
    profile = result.profile
    if profile and profile.code.loops and not profile.code.calibration:
        for each in _kept(project):
            if each.processor == profile.code.machine.processor:
                code = replace(profile.code, calibration=each)
                return replace(result, profile=replace(profile, code=code))
    return result
