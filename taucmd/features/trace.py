"""A timeline of whatever else is measured."""

from typing import Annotated, Literal

from taucmd.features.feature import (
    Feature,
    when_linked_in,
)
from taucmd.settings.declaration import BOOLEAN, Setting, choice, number


class Settings:
    trace: Annotated[
        Literal["otf2", "perfetto", "tau", "none"],
        Setting(
            choice("otf2", "perfetto", "tau", "none", true="otf2", false="none"),
            "Record a timeline too, and the format it is exported in. TAU_TRACE overrides it.",
            listed=True,
            records=True,
        ),
    ] = "none"
    trace_limit: Annotated[
        int,
        Setting(
            number("MEGABYTES", 1), "A process stops tracing at this size.", "TAUCMD_TRACE_LIMIT"
        ),
    ] = 1000
    synchronize_clocks: Annotated[
        bool,
        Setting(
            BOOLEAN,
            "Correct a trace for the differences between hosts' clocks.",
            "TAU_SYNCHRONIZE_CLOCKS",
        ),
    ] = True


_NOTES = {
    "trace limit": "The trace stops early: a process reached its limit of {value} MB. The profile "
    "is whole. Raise it with `tau measurement edit --trace-limit MB`, or trace less.",
    "trace disk": "The trace stops early: the disk was nearly full, or refused the file. The "
    "profile is whole.",
}

FEATURE = Feature(
    "trace",
    Settings,
    is_asked=lambda measurement: measurement.trace != "none",
    is_of_use=when_linked_in,
    order=5,
    notes=_NOTES,
)
