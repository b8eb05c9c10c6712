"""Samples of call stacks, and the timer that other features poll by."""

from typing import Annotated, Literal

from taucmd.features.feature import (
    WITHOUT_THREAD_SANITIZER,
    Bench,
    Build,
    Feature,
    Part,
    when_linked_in,
)
from taucmd.settings.declaration import BOOLEAN, Setting, Values, choice, number
from taucmd.settings.metrics import canonical
from taucmd.toolchain import perf_events


class Settings:
    sample: Annotated[
        bool,
        Setting(
            BOOLEAN,
            "Sample call stacks; needs no rebuild.",
            "TAU_SAMPLING",
            listed=True,
            records=True,
        ),
    ] = True
    sampling_period: Annotated[
        int,
        Setting(
            number("N", 100),
            "Microseconds of CPU time, or events of the source, between samples.",
            "TAU_EBS_PERIOD",
        ),
    ] = 5000
    sampling_source: Annotated[
        str,
        Setting(
            Values("METRIC", canonical),
            "The metric whose count sets off a sample.",
            "TAU_EBS_SOURCE",
        ),
    ] = "TIME"
    sample_resolution: Annotated[
        Literal["file", "function", "line"],
        Setting(
            choice("file", "function", "line"),
            "How finely the hot source view tells samples apart.",
            "TAU_EBS_RESOLUTION",
        ),
    ] = "line"
    unwind_depth: Annotated[
        int,
        Setting(
            number("FRAMES", 0),
            "Innermost frames to keep of a sample; 0 is the whole stack.",
            "TAU_EBS_UNWIND_DEPTH",
        ),
    ] = 0
    loop_analysis: Annotated[
        bool,
        Setting(BOOLEAN, "Find the hot loops, and what holds them up.", "TAU_LOOP_ANALYSIS"),
    ] = True
    keep_source: Annotated[
        bool, Setting(BOOLEAN, "Store the text of the hot source files with the trial.")
    ] = True
    keep_unresolved_addr: Annotated[
        bool,
        Setting(
            BOOLEAN,
            "Tell samples in unnamed code apart by their addresses.",
            "TAU_EBS_KEEP_UNRESOLVED_ADDR",
        ),
    ] = False


def _part(build: Build) -> Part:
    return Part(("sampling/*.c",), file_flags={"signals.c": WITHOUT_THREAD_SANITIZER})


def _probe(bench: Bench) -> str:
    bench.launch()
    if perf_events.allowed():
        return "at any period, with perf events"
    return (
        "at the kernel's tick. Shorter periods need perf events: an administrator can set "
        "kernel.perf_event_paranoid to 2."
    )


FEATURE = Feature(
    "sampling",
    Settings,
    is_asked=lambda measurement: measurement.sample,
    is_of_use=when_linked_in,
    needs=("blocking",),
    part=_part,
    order=2,
    probes={"sampling": _probe},
)
