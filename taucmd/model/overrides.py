"""What TAU's variables do to a measurement. docs/reference.md lists them all."""

from collections.abc import Iterator, Mapping
from typing import Any

from taucmd.model.measurement import Measurement
from taucmd.settings.declaration import BOOLEAN, Values, as_text, choice
from taucmd.settings.metrics import parse_list

# Those that are not simply a setting's.
OTHER_VARIABLES = {
    "TAU_PROFILE": "0 writes no profile. It is on unless TAU_TRACE is.",
    "TAU_SUMMARY": (
        "1 is `--profile summary`: the minimum, maximum, mean and deviation over threads."
    ),
    "TAU_TRACE": "1 records a trace, in TAU's format unless another is asked for.",
    "TAU_TRACE_FORMAT": "`otf2`, `perfetto` or `tau`.",
    "TAU_TRACEFILE": "The name of the one trace that all ranks are merged into.",
    "TAU_KEEP_TRACEFILES": "1 keeps each rank's `.trc` and `.edf` files beside a merged trace.",
    "PROFILEDIR": "Where profiles are written. A trial writes a copy there, if it is set.",
    "TRACEDIR": "The same for traces.",
    "TAU_CALLPATH": "0 is flat; 1 gives paths, of depth 2 unless TAU_CALLPATH_DEPTH says more.",
    "TAU_EBS_UNWIND": "0 keeps only the function that a sample fell in; 1 keeps its callers.",
    "PAPI_EVENT": "One metric beside time, if TAU_METRICS is not set.",
    "TAU_COMPENSATE_ITERATIONS": "Calls that the cost of a timer is calibrated with; 1000.",
    "TAU_COMPILER_SELECT_FILE": "A selection file for compiling.",
    "TAU_OMPT_DISABLE_OFFLOAD": "1 is `--openmp-offload F`.",
    "TAU_CUPTI_PC": "1 is `--cuda-lines`.",
    "TAU_SET_NODE": "The node number of a serial run.",
    "TAU_MPI_T_CVAR_METRICS": "MPI's control variables to set, separated by commas.",
    "TAU_MPI_T_CVAR_VALUES": "Their values.",
    "TAU_VERBOSE": "1 prints the settings in force, and the files that are written.",
    "TAU_MAKEFILE": "For `tau_cc.sh` and a site's TAU: its name has the tags.",
    "TAU_OPTIONS": "Options of `tau_cc.sh`, `tau_cxx.sh` and `tau_f90.sh`.",
}

Change = tuple[str, str, Any]  # the variable, the setting, and its new value


def is_on(environment: Mapping[str, str], name: str) -> bool | None:
    """None if it is not set."""
    return BOOLEAN.read(environment[name], name) if environment.get(name) else None


def not_honoured(environment: Mapping[str, str]) -> list[str]:
    known = OTHER_VARIABLES.keys() | Measurement().variables().keys()
    foreign = ("PCL_EVENT", "L0_METRICGROUP")
    names = (n for n in environment if n not in known and (n.startswith("TAU_") or n in foreign))
    return [f"{name} is set, but taucmd does not honour it." for name in names]


def _of_output(measurement: Measurement, environment: Mapping[str, str]) -> Iterator[Change]:
    traces, profiles = is_on(environment, "TAU_TRACE"), is_on(environment, "TAU_PROFILE")
    if traces is not None and traces != (measurement.trace != "none"):
        yield "TAU_TRACE", "trace", "tau" if traces else "none"
    if (form := environment.get("TAU_TRACE_FORMAT")) and (
        measurement.trace != "none" if traces is None else traces
    ):
        yield (
            "TAU_TRACE_FORMAT",
            "trace",
            choice("otf2", "perfetto", "tau").read(form, "TAU_TRACE_FORMAT"),
        )
    if is_on(environment, "TAU_SUMMARY"):
        yield "TAU_SUMMARY", "profile", "summary"
    if profiles is False or (traces and not profiles):
        yield "TAU_TRACE" if profiles is None else "TAU_PROFILE", "profile", "none"


def _changes(measurement: Measurement, environment: Mapping[str, str]) -> Iterator[Change]:
    """A later one wins."""
    if text := environment.get("PAPI_EVENT"):
        yield "PAPI_EVENT", "metrics", Values("", parse_list).read(text, "PAPI_EVENT")
    paths, unwinds = is_on(environment, "TAU_CALLPATH"), is_on(environment, "TAU_EBS_UNWIND")
    if paths and measurement.callpath < 2:
        yield "TAU_CALLPATH", "callpath", 2
    if unwinds and measurement.unwind_depth == 1:
        yield "TAU_EBS_UNWIND", "unwind_depth", 0
    if is_on(environment, "TAU_PROFILE") and measurement.profile == "none":
        yield "TAU_PROFILE", "profile", "tau"
    if (disables := is_on(environment, "TAU_OMPT_DISABLE_OFFLOAD")) is not None:
        yield "TAU_OMPT_DISABLE_OFFLOAD", "openmp_offload", not disables
    if (samples_kernels := is_on(environment, "TAU_CUPTI_PC")) is not None:
        yield "TAU_CUPTI_PC", "cuda_lines", samples_kernels
    for each in measurement.declared():
        if (variable := each.setting.variable) and (text := environment.get(variable)):
            # TAU calls its default format 'profile'.
            yield (
                variable,
                each.key,
                each.setting.values.read("tau" if text == "profile" else text, variable),
            )
    if paths is False:
        yield "TAU_CALLPATH", "callpath", 0
    if unwinds is False:
        yield "TAU_EBS_UNWIND", "unwind_depth", 1
    yield from _of_output(measurement, environment)


def overridden(
    measurement: Measurement, environment: Mapping[str, str]
) -> tuple[Measurement, list[str]]:
    """The measurement under the user's variables, and a sentence for each change."""
    if measurement.baseline:
        return measurement, []
    last = {key: (variable, value) for variable, key, value in _changes(measurement, environment)}
    last = {key: change for key, change in last.items() if change[1] != getattr(measurement, key)}
    sentences = [
        f"{variable}={environment[variable]} overrides --{key.replace('_', '-')} "
        f"{as_text(getattr(measurement, key))}"
        for key, (variable, _) in last.items()
    ]
    return measurement.changed({key: value for key, (_, value) in last.items()}), sentences
