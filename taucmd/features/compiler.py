"""Exact calls and times of every function, through hooks that are compiled in."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from taucmd.errors import TauError
from taucmd.features.feature import (
    WITHOUT_THREAD_SANITIZER,
    Bench,
    Build,
    Feature,
    Part,
)
from taucmd.settings.declaration import BOOLEAN, Setting, choice, number
from taucmd.settings.target import Target
from taucmd.toolchain import compilers
from taucmd.toolchain.compilation import arch_of
from taucmd.toolchain.executables import MIN_INSTRUCTIONS

# Instrumenting after inlining leaves inlined accessors free. -fprofile is -pg without the start
# file that writes gmon.out, so it can stay on a link line, where -flto needs it. A partly inlined
# function would be counted twice, and one that is jumped to would not be below its caller.
FENTRY = (
    *("-fprofile", "-mfentry", "-minstrument-return=call"),
    *("-fno-partial-inlining", "-fno-optimize-sibling-calls"),
)
# These hooks find a function's place on the stack through its frame pointer.
_AFTER_INLINING = ("-finstrument-functions-after-inlining", "-fno-omit-frame-pointer")
_PORTABLE = ("-finstrument-functions", "-fno-omit-frame-pointer")


class Settings:
    compiler_inst: Annotated[
        Literal["always", "fallback", "never"],
        Setting(
            choice("always", "fallback", "never", true="always", false="never"),
            "Have the compiler time and count every function; needs a rebuild. "
            "'fallback' does so in files that are not instrumented otherwise.",
            listed=True,
            records=True,
        ),
    ] = "never"
    source_inst: Annotated[
        Literal["automatic", "manual", "never"],
        Setting(
            choice("automatic", "manual", "never", true="automatic", false="never"),
            "Time every routine by adding calls to a copy of its source; needs a rebuild. "
            "'manual' records only the source's own calls to TAU's API.",
            listed=True,
            records=True,
        ),
    ] = "never"
    keep_inst_files: Annotated[
        bool, Setting(BOOLEAN, "Keep each instrumented copy, as NAME.inst.c beside its source.")
    ] = False
    reuse_inst_files: Annotated[
        bool, Setting(BOOLEAN, "Keep those copies, and compile them while they are the newer.")
    ] = False
    min_instructions: Annotated[
        int,
        Setting(
            number("N", 0),
            "Leave out instrumented functions with fewer machine instructions.",
            MIN_INSTRUCTIONS,
        ),
    ] = 0

    @property
    def instruments(self) -> bool:
        """Whether programs must be compiled for this measurement."""
        return self.compiler_inst != "never" or self.source_inst != "never"

    @property
    def times_every_call(self) -> bool:
        return self.compiler_inst != "never" or self.source_inst == "automatic"

    @property
    def build(self) -> str:
        """Two measurements for which this is the same can run the same binary."""
        if self.source_inst == "automatic":
            return "source-inst"
        if self.times_every_call:
            return "compiler-inst"
        return "manual" if self.instruments else "plain"


_NOTES = {
    "other stacks": "Functions ran on stacks that the program did not switch to by swapcontext, so "
    "their timers may hold each other's time. Sampling tells them apart: tau select sample",
}


def _conflict(measurement: Settings) -> str | None:
    if measurement.source_inst == "automatic" and measurement.compiler_inst == "always":
        return (
            "--source-inst automatic and --compiler-inst always would both time each routine. "
            "Add --compiler-inst fallback, or --source-inst never."
        )
    return None


def hook_flags(compiler: str, target: Target, is_fortran: bool) -> tuple[str, ...]:
    """The cheapest way that this compiler accepts."""
    suffix, text = (".f90", "end\n") if is_fortran else (".c", "int f(void) {return 0;}\n")
    ways: list[tuple[str, ...]] = [_AFTER_INLINING, _PORTABLE]
    if arch_of(target) == "x86_64":
        ways.insert(0, FENTRY)
    with tempfile.TemporaryDirectory() as folder:
        Path(source := f"{folder}/probe{suffix}").write_text(text)
        for flags in ways:
            answer = compilers.probe([compiler, *flags, "-c", source, "-o", f"{folder}/probe.o"])
            if not answer.returncode and flags[0].lstrip("-") not in answer.stderr:
                return flags
    raise TauError(
        f"{compiler} cannot instrument functions: it refuses {_PORTABLE[0]}. For exact counts: "
        "tau select source-inst. Sampling needs no instrumentation: tau select sample"
    )


def _part(build: Build) -> Part:
    return Part(
        ("compiler/*.c",),
        {"x86_64": ("fentry.S", "fentry_quick.c", "patch.c")},
        file_flags={
            "fentry_quick.c": ("-mgeneral-regs-only", "-fno-sanitize=all"),
            "patch.c": WITHOUT_THREAD_SANITIZER,
        },
    )


def _probe(setting: str, bench: Bench) -> str:
    compiler = compilers.require(getattr(bench.target, setting), f"--{setting}")
    return " ".join([compiler, *hook_flags(compiler, bench.target, setting == "fc")])


FEATURE = Feature(
    "compiler",
    Settings,
    conflict=_conflict,
    is_asked=lambda measurement: measurement.instruments,
    needs=("api",),
    part=_part,
    order=10,
    probes={
        "C timers": partial(_probe, "cc"),
        "C++ timers": partial(_probe, "cxx"),
        "Fortran timers": partial(_probe, "fc"),
    },
    notes=_NOTES,
)
