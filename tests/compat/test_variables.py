"""Each of TAU's variables, on programs that tau_cc.sh built, with no project."""

import re

import pytest
from harness import EXAMPLES, PROGRAMS, Workspace, need

SERIAL = """#include <stdlib.h>
#include <string.h>
static volatile double sink;
static char text[1 << 24];
void small(void) { sink++; }
void inner(void) { for (long i = 0; i < 20000000; i++) sink += 1; }
void outer(void) { inner(); for (int i = 0; i < 2000; i++) small(); }
int main(int argc, char **argv) {
  outer();
  memset(text, argc, sizeof text);
  if (argc > 1) abort();
}
"""


@pytest.fixture(scope="module")
def programs(tools, tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("programs"))
    (work / "serial.c").write_text(SERIAL)
    (work / "no-small").write_text("BEGIN_EXCLUDE_LIST\nvoid small(void)\nEND_EXCLUDE_LIST\n")
    work.run(tools / "tau_cc.sh", "-tau_makefile=x", "-optCompInst", "serial.c", "-o", "serial")
    work.run(tools / "tau_cc.sh", "-optCompInst", EXAMPLES / "imbalance.c", "-o", "mpi")
    work.run(tools / "tau_cc.sh", "-optCompInst", PROGRAMS / "sleepers.c", "-o", "sleepers")
    return work


def under(text):
    return dict(word.split("=", 1) for word in text.split())


@pytest.fixture
def serial(programs, empty):
    def run(variables, *arguments, status=0):
        empty.said = empty.run(programs / "serial", *arguments, env=under(variables), status=status)
        return empty

    return run


@pytest.fixture
def parallel(programs, empty):
    def run(variables, program="mpi"):
        empty.run("mpirun", "-np", "2", programs / program, "5", env=under(variables))
        return empty

    return run


def files(work):
    return " ".join(sorted(str(path.relative_to(work.folder)) for path in work.folder.rglob("*")))


def profile(work):
    return re.sub(r" \[\{.*?\}\]", "", (work / "profile.0.0.0").read_text())


@pytest.mark.parametrize(
    ("variables", "present", "absent"),
    [
        ("", '"small" 2000', r"=>|SAMPLE|CALLSITE\]|userevents"),
        ("TAU_CALLPATH=1", '"outer => inner"', "main => outer => inner"),
        ("TAU_CALLPATH=1 TAU_CALLPATH_DEPTH=3", '"main => outer => inner"', "( => .*){3}"),
        ("TAU_CALLSITE=1", r"\[CALLSITE\] small \[@\] \[outer\]", "=>"),
        ("TAU_TRACK_MEMORY_FOOTPRINT=1", r"VmHWM\) \(KB\)\" \d+ [1-9]", "=>"),
        ("TAU_SAMPLING=1", r"\[SAMPLE\] inner", r"\[UNWIND\]"),
        ("TAU_SAMPLING=1 TAU_EBS_PERIOD=200", r'\[SAMPLE\] inner" \d\d', "=>"),
        ("TAU_THROTTLE_NUMCALLS=100", r'small \[THROTTLED\]" 10[01] ', '"small" 2000'),
        ("TAU_THROTTLE_NUMCALLS=100 TAU_THROTTLE=0", '"small" 2000', "THROTTLED"),
        ("TAU_THROTTLE_NUMCALLS=100 TAU_THROTTLE_PERCALL=0", '"small" 2000', "THROTTLED"),
        ("TAU_COMPILER_MIN_INSTRUCTION_COUNT=15", '"inner"', '"small"'),
    ],
)  # fmt: skip
def test_what_the_profile_holds(serial, variables, present, absent):
    text = profile(serial(variables))
    assert re.search(present, text)
    assert not re.search(absent, text)


@pytest.mark.parametrize(
    ("variables", "written"),
    [
        ("TAU_PROFILE=0", ""),
        ("TAU_SET_NODE=7", "profile.7.0.0"),
        ("TAU_PROFILE_FORMAT=snapshot", "snapshot.0.0.0"),
        ("TAU_TRACE=1 TRACEDIR=t", "t t/events.0.edf t/tautrace.0.0.0.trc"),
        ("TAU_TRACE=1 TAU_PROFILE=1", "events.0.edf profile.0.0.0 tautrace.0.0.0.trc"),
    ],
)  # fmt: skip
def test_which_files_are_written(serial, variables, written):
    assert files(serial(variables)) == written


@pytest.mark.parametrize("variable", ["TAU_METRICS=TIME:page-faults", "PAPI_EVENT=page-faults"])
def test_metrics(serial, variable):
    assert serial(variable).show(".", "--metric", "page-faults").function("main")["inclusive"] > 8


@pytest.mark.parametrize(
    ("variables", "written"),
    [
        ("TAU_TRACEFILE=a.trc", "a.edf a.trc"),
        ("TAU_TRACE_FORMAT=perfetto TAU_TRACEFILE=a.pf TAU_KEEP_TRACEFILES=1",
         "a.pf events.0.edf events.1.edf tautrace.0.0.0.trc tautrace.1.0.0.trc"),
    ],
)  # fmt: skip
def test_one_trace_for_all_ranks(parallel, variables, written):
    assert files(parallel(f"TAU_TRACE=1 {variables}")) == written


def test_otf2_for_all_ranks(parallel):
    need("otf2-print")
    work = parallel("TAU_TRACE=1 TAU_TRACE_FORMAT=otf2 TAU_TRACEFILE=a")
    assert work.run("otf2-print", "a.otf2").stdout.count("MPI_SEND") == 10


@pytest.mark.parametrize("summary", ["0", "1"])
def test_one_profile_for_all_ranks(parallel, summary):
    work = parallel(f"TAU_PROFILE_FORMAT=merged TAU_SUMMARY={summary}", "sleepers")
    shown = work.show(".")
    assert (files(work), shown["ranks"], shown.calls("work")) == ("tauprofile.xml", 2, 10)
    assert ("by_rank" in shown.function("work")) == (summary == "0")
    assert shown.function("work")["max"] > 1.2 * shown.function("work")["min"]


@pytest.mark.parametrize(
    ("variables", "sizes", "peers"),
    [("", False, 0), ("TAU_TRACK_MESSAGE=1", True, 0), ("TAU_COMM_MATRIX=1", True, 2)],
)
def test_messages(parallel, variables, sizes, peers):
    work = parallel(variables)
    assert ("sent to all" in profile(work), len(work.show(".")["matrix"])) == (sizes, peers)


def test_mpi_variables(parallel):
    need("mpicc.openmpi")  # MPICH has no such variables by default.
    assert "pml_ob1_unexpected_msgq_length" in profile(parallel("TAU_TRACK_MPI_T_PVARS=1"))


def test_folders_verbosity_and_warnings(serial, empty):
    (empty / "p").mkdir()
    work = serial("PROFILEDIR=p TAU_VERBOSE=1 TAU_ROCM_X=1")
    assert files(work) == "p p/profile.0.0.0"
    assert re.search("wrote .*p/profile.0.0.0", work.said.stderr)
    assert work.said.stderr.count("TAU_ROCM_X is set") == 1


def test_a_trial_writes_a_copy_where_a_job_script_expects_it(work):
    work.build("gcc", "calls.c")
    work.trial("./app", env=under("PROFILEDIR=p TRACEDIR=t TAU_TRACE=1 TAU_PROFILE=1"))
    assert (work / "p/profile.0.0.0").exists()
    assert (work / "t/tautrace.0.0.0.trc").exists()


def test_selection_files(serial, programs, tools, empty):
    assert '"small"' not in profile(serial(f"TAU_SELECT_FILE={programs / 'no-small'}"))
    env = {"TAU_COMPILER_SELECT_FILE": str(programs / "no-small")}
    empty.run(tools / "tau_cc.sh", "-tau_makefile=x", programs / "serial.c", env=env)
    empty.run("./a.out")
    assert ('"small' in profile(empty), '"inner' in profile(empty)) == (False, True)


@pytest.mark.quiet
def test_compensation(programs, tools, empty):
    def outer(variables):
        empty.run("./a.out", "200000", env=under(f"TAU_THROTTLE=0 {variables}"))
        return empty.show(".").function("outer")["inclusive"]

    empty.run(tools / "tau_cc.sh", "-tau_makefile=x", "-optCompInst", "-O2", EXAMPLES / "calls.c")
    assert outer("TAU_COMPENSATE=1 TAU_COMPENSATE_ITERATIONS=20000") < 0.8 * outer("")


def test_a_crash_leaves_its_stack_if_asked(serial):
    work = serial("TAU_TRACK_SIGNALS=1", "abort", status=-6)
    assert "main" in [frame["function"] for frame in work.show(".")["crashes"][0]["stack"]]


def test_power(serial, tmp_path):
    (zone := tmp_path / "intel-rapl:0").mkdir()
    for name, text in (("name", "package-0"), ("energy_uj", "1"), ("max_energy_range_uj", "9")):
        (zone / name).write_text(text)
    assert "Energy in Joules" in profile(serial(f"TAU_TRACK_POWER=1 TAUCMD_POWERCAP={tmp_path}"))


@pytest.mark.parametrize(
    ("variables", "present", "absent"),
    [
        ("TAU_EBS_UNWIND=1", r"\[UNWIND\] main", "ADDR"),
        ("TAU_EBS_UNWIND=1 TAU_EBS_UNWIND_DEPTH=2", r"\[UNWIND\] outer", r"main\W+\d+ 0 0 \d{5}"),
        ("TAU_EBS_RESOLUTION=file", r"\[SAMPLE\] inner \[\{\S+\} \{0\}", r"inner \S+ \{6\}"),
        ("TAU_EBS_SOURCE=page-faults TAU_EBS_PERIOD=100", r'SAMPLE\] .*" [34]\d ', r"\] inner"),
        ("TAU_EBS_KEEP_UNRESOLVED_ADDR=1", r"\[SAMPLE\] \[app\] ADDR 0x", "inner"),
    ],
)  # fmt: skip
def test_sampling_under_tau_exec(tau, programs, variables, present, absent):
    tau.run("gcc", "-s" if "ADDR" in variables else "-g", programs / "serial.c", "-o", "app")
    tau.run("tau_exec", "-T", "serial", "-ebs", "./app", env=under(variables))
    text = next(tau.folder.rglob("profile.0.0.0")).read_text()
    assert re.search(present, text)
    assert not re.search(absent, text)


def test_memory_and_io_under_tau_exec(tau):
    tau.build("gcc", "allocs.c")
    env = under("TAU_TRACK_HEAP=1 TAU_TRACK_MEMORY_LEAKS=1 TAU_TRACK_IO_PARAMS=1")
    tau.run("tau_exec", "-T", "serial", "./app", "10", env=env)
    assert all(name in profile(tau) for name in ("Heap Memory Used", "LEAK!", "Bytes Written"))
