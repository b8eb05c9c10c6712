"""A measurement: what to record."""

from typing import Annotated, Literal

from pydantic import model_validator

from taucmd.model.metrics import canonical, parse_list
from taucmd.model.settings import BOOLEAN, FILE, Setting, Settings, Values, as_text, choice, number

OFF = (False, "never", "ignore", "none")
_NEEDS_RUNTIME = (
    *("trace", "sample", "compiler_inst", "source_inst", "comm_matrix", "openmp", "compensate"),
    *("metrics", "callsite", "io", "heap_usage", "memory_alloc", "track_memory_footprint"),
    *("power", "mpit", "shmem", "cuda", "opencl"),
)


class Measurement(Settings):
    noun = "measurement"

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
    trace: Annotated[
        Literal["otf2", "perfetto", "tau", "none"],
        Setting(
            choice("otf2", "perfetto", "tau", "none", true="otf2", false="none"),
            "Record a timeline too, and the format it is exported in. TAU_TRACE overrides it.",
            listed=True,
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
    sample: Annotated[
        bool,
        Setting(BOOLEAN, "Sample call stacks; needs no rebuild.", "TAU_SAMPLING", listed=True),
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
    keep_unresolved_addr: Annotated[
        bool,
        Setting(
            BOOLEAN,
            "Tell samples in unnamed code apart by their addresses.",
            "TAU_EBS_KEEP_UNRESOLVED_ADDR",
        ),
    ] = False
    compiler_inst: Annotated[
        Literal["always", "fallback", "never"],
        Setting(
            choice("always", "fallback", "never", true="always", false="never"),
            "Have the compiler time and count every function; needs a rebuild. "
            "'fallback' does so in files that are not instrumented otherwise.",
            listed=True,
        ),
    ] = "never"
    source_inst: Annotated[
        Literal["automatic", "manual", "never"],
        Setting(
            choice("automatic", "manual", "never", true="automatic", false="never"),
            "Time every routine by adding calls to a copy of its source; needs a rebuild. "
            "'manual' records only the source's own calls to TAU's API.",
            listed=True,
        ),
    ] = "never"
    keep_inst_files: Annotated[
        bool, Setting(BOOLEAN, "Keep each instrumented copy, as NAME.inst.c beside its source.")
    ] = False
    reuse_inst_files: Annotated[
        bool, Setting(BOOLEAN, "Keep those copies, and compile them while they are the newer.")
    ] = False
    select_file: Annotated[
        str, Setting(FILE, "TAU selection file: routines, files and loops.", "TAU_SELECT_FILE")
    ] = ""
    min_instructions: Annotated[
        int,
        Setting(
            number("N", 0),
            "Leave out instrumented functions with fewer machine instructions.",
            "TAU_COMPILER_MIN_INSTRUCTION_COUNT",
        ),
    ] = 0
    compensate: Annotated[
        bool, Setting(BOOLEAN, "Subtract the calibrated cost of timing calls.", "TAU_COMPENSATE")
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
        bool, Setting(BOOLEAN, "Split each timer by the line that called it.", "TAU_CALLSITE")
    ] = False
    metrics: Annotated[
        list[str],
        Setting(
            Values("METRIC...", parse_list, many=True),
            "What to count; see `tau target metrics`.",
            "TAU_METRICS",
        ),
    ] = ["TIME"]  # noqa: RUF012
    mpi: Annotated[
        bool | Literal["auto"],
        Setting(
            choice("auto", true=True, false=False),
            "Time MPI calls and count messages. 'auto' does if the target has MPI.",
            listed=True,
        ),
    ] = "auto"
    track_message: Annotated[
        bool, Setting(BOOLEAN, "Keep the sizes of sent and received messages.", "TAU_TRACK_MESSAGE")
    ] = True
    comm_matrix: Annotated[
        bool, Setting(BOOLEAN, "Count messages by peer, in world ranks.", "TAU_COMM_MATRIX")
    ] = False
    openmp: Annotated[
        Literal["ompt", "ignore"],
        Setting(
            choice("ompt", "ignore", true="ompt", false="ignore"),
            "Time OpenMP's regions, tasks and waits, through OMPT; needs no rebuild.",
        ),
    ] = "ignore"
    mpit: Annotated[
        bool, Setting(BOOLEAN, "Read MPI's performance variables.", "TAU_TRACK_MPI_T_PVARS")
    ] = False
    shmem: Annotated[
        bool, Setting(BOOLEAN, "Time OpenSHMEM's calls, and count their bytes by peer.")
    ] = False
    opencl: Annotated[bool, Setting(BOOLEAN, "Time OpenCL's calls, kernels and transfers.")] = False
    cuda: Annotated[bool, Setting(BOOLEAN, "Time CUDA's calls, kernels and copies.")] = False
    cupti_api: Annotated[
        Literal["runtime", "driver", "both"],
        Setting(
            choice("runtime", "driver", "both"), "Which of CUDA's calls to time.", "TAU_CUPTI_API"
        ),
    ] = "runtime"
    thread_per_gpu_stream: Annotated[
        bool, Setting(BOOLEAN, "Show each CUDA stream as a thread.", "TAU_THREAD_PER_GPU_STREAM")
    ] = False
    io: Annotated[
        bool,
        Setting(
            BOOLEAN,
            "Time POSIX, stdio and MPI-IO calls, and count bytes by file.",
            "TAU_TRACK_IO_PARAMS",
        ),
    ] = False
    heap_usage: Annotated[
        bool, Setting(BOOLEAN, "Follow the size of the heap, and find its peak.", "TAU_TRACK_HEAP")
    ] = False
    memory_alloc: Annotated[
        bool,
        Setting(BOOLEAN, "Count allocations and leaks by call path.", "TAU_TRACK_MEMORY_LEAKS"),
    ] = False
    track_memory_footprint: Annotated[
        bool,
        Setting(BOOLEAN, "Follow each process's resident memory.", "TAU_TRACK_MEMORY_FOOTPRINT"),
    ] = False
    power: Annotated[
        bool, Setting(BOOLEAN, "Read each host's power and energy.", "TAU_TRACK_POWER")
    ] = False
    track_signals: Annotated[
        bool, Setting(BOOLEAN, "Record the call stack at a fatal signal.", "TAU_TRACK_SIGNALS")
    ] = True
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

    @model_validator(mode="after")
    def _refuse_conflicts(self) -> "Measurement":
        if self.baseline:
            for key in _NEEDS_RUNTIME:
                if self.given().get(key) not in (None, ["TIME"], *OFF):
                    flag = "--" + key.replace("_", "-")
                    raise ValueError(
                        f"--baseline runs without measuring, so it conflicts with {flag}. "
                        f"Add {flag} {'TIME' if key == 'metrics' else 'F'}, or --baseline F."
                    )
        elif self.profile == self.trace == "none":
            raise ValueError(
                "--profile none leaves nothing to record. Add --trace; or for the elapsed time "
                "alone, use --baseline."
            )
        if self.mpit and self.mpi is False:
            raise ValueError(
                "--mpit reads MPI's variables, so it conflicts with --mpi F. Add --mpi auto, or "
                "--mpit F."
            )
        if self.comm_matrix and self.mpi is False and not self.shmem:
            raise ValueError(
                "--comm-matrix counts MPI messages, so it conflicts with --mpi F. "
                "Add --mpi auto, or --comm-matrix F."
            )
        if self.source_inst == "automatic" and self.compiler_inst == "always":
            raise ValueError(
                "--source-inst automatic and --compiler-inst always would both time each routine. "
                "Add --compiler-inst fallback, or --source-inst never."
            )
        return self

    @property
    def counters(self) -> list[str]:
        """The metrics beside TIME. What sets off the samples is counted too."""
        return [*dict.fromkeys([*self.metrics, *[self.sampling_source] * self.sample])][1:]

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
        return (
            "compiler-inst" if self.times_every_call else "manual" if self.instruments else "plain"
        )

    def variables(self) -> dict[str, str]:
        """These settings as the runtime reads them."""
        named = {e.setting.variable: getattr(self, e.key) for e in self.declared()}
        named["TAUCMD_MPI"] = self.mpi is not False
        named["TAUCMD_EXACT"] = self.times_every_call
        is_chosen = "sampling_period" in self.given()
        named["TAUCMD_DEFAULT_PERIOD"] = 0 if is_chosen else self.sampling_period
        named["TAU_TRACE"] = self.trace != "none"
        return {
            name: as_text(int(value) if isinstance(value, bool) else value)
            for name, value in named.items()
            if name
        }


# What `tau initialize` makes.
STANDARD: dict[str, dict[str, object]] = {
    "baseline": {"baseline": True, "profile": "none", "sample": False},
    "sample": {},
    "profile": {"sample": False},
    "source-inst": {"source_inst": "automatic", "compiler_inst": "fallback"},
    "compiler-inst": {"compiler_inst": "always", "source_inst": "never"},
    "trace": {"trace": "otf2"},
}
