"""The settings of a measurement that hold whatever is measured."""

from typing import Annotated, Literal

from taucmd.settings.declaration import BOOLEAN, FILE, Setting, choice, number


class Output:
    baseline: Annotated[
        bool, Setting(BOOLEAN, "Record the elapsed time only, with no runtime.", listed=True)
    ] = False
    profile: Annotated[
        Literal["tau", "merged", "snapshot", "summary", "none"],
        Setting(
            choice("tau", "merged", "snapshot", "summary", "none", true="tau", false="none"),
            "Record a profile, and the format it is exported in.",
            variable="TAU_PROFILE_FORMAT",
            listed=True,
        ),
    ] = "tau"


class Timers:
    select_file: Annotated[
        str, Setting(FILE, "TAU selection file: routines, files and loops.", "TAU_SELECT_FILE")
    ] = ""
    compensate: Annotated[
        bool,
        Setting(
            BOOLEAN, "Subtract the calibrated cost of timing calls.", "TAU_COMPENSATE", records=True
        ),
    ] = False
    callpath: Annotated[
        int,
        Setting(
            number("DEPTH", 0, alone="100"),
            "A call path keeps its last DEPTH frames; 0 is flat.",
            "TAU_CALLPATH_DEPTH",
            listed=True,
        ),
    ] = 100
    callsite: Annotated[
        bool,
        Setting(
            BOOLEAN, "Split each timer by the line that called it.", "TAU_CALLSITE", records=True
        ),
    ] = False
    throttle: Annotated[
        bool, Setting(BOOLEAN, "Stop timing functions that are short and frequent.", "TAU_THROTTLE")
    ] = True
    throttle_num_calls: Annotated[
        int,
        Setting(
            number("CALLS", 1),
            "Calls in one thread before a function can be throttled.",
            "TAU_THROTTLE_NUMCALLS",
        ),
    ] = 100000
    throttle_per_call: Annotated[
        int | float,
        Setting(
            number("MICROSECONDS", 0, float),
            "A function is throttled if its calls average less than this.",
            "TAU_THROTTLE_PERCALL",
            aliases=("--throttle-per-calls",),
        ),
    ] = 10
    metadata_merge: Annotated[
        bool, Setting(BOOLEAN, "Store once the metadata that all ranks share.")
    ] = True
