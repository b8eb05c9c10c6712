import re
import shutil
import sys

import numpy as np
import pytest
import stand_ins
from harness import EXAMPLES, ROOT, need, write_run

from taucmd.formats import tau_trace_merge
from taucmd.formats.tau_trace_common import RECORD
from taucmd.runner import loading

OUTPUT = ROOT.parent / "shared" / "tau-output"
with_taus_output = pytest.mark.skipif(not OUTPUT.exists(), reason="no ../shared/tau-output")


def test_installing_never_replaces_anothers_file(empty):
    empty.ask("compat", "install", "bin")
    empty.ask("compat", "install", "bin")
    (empty / "bin/pprof").write_text("Google's")
    assert "not ours" in empty.refuse("compat", "install", "bin")
    assert (empty / "bin/pprof").read_text() == "Google's"
    assert not (ROOT / sys.executable).with_name("pprof").exists()


def test_a_job_script_for_tau(tau):
    need("mpicc", "mpirun")
    env = {"TAU_MAKEFILE": "/gone/Makefile.tau-mpi-pdt", "TAU_OPTIONS": "-optVerbose -optKeepFiles"}
    shutil.copy(EXAMPLES / "imbalance.c", tau.folder)
    assert "mpicc" in tau.run("tau_cc.sh", "imbalance.c", "-o", "app", env=env).stderr
    tau.run("mpirun", "-np", "2", "./app", "10")
    names = {"imbalance.c", "imbalance.inst.c", "app", "profile.0.0.0", "profile.1.0.0"}
    assert {path.name for path in tau.folder.iterdir()} == names
    text = tau.run("pprof", "-s").stdout
    assert not any(mark in text for mark in ("=>", "[SAMPLE]"))
    assert tau.show(".").calls("work") == 20


@pytest.mark.parametrize(
    ("script", "source", "options", "present", "absent"),
    [
        ("tau_cc.sh", "calls.c", f"-optCompInst -optTauSelectFile={EXAMPLES}/calls.select",
         "main", "leaf_a"),
        ("tau_cxx.sh", "manual.c", "-optLinkOnly", ".TAU application", "printf"),
        ("tau_f90.sh", "ring.f90", "-optCompInst -optMICOffload", "MPI_Init", "[off CPU]"),
    ],
)  # fmt: skip
def test_compiler_options(tau, script, source, options, present, absent):
    tags = "-mpi" * script.startswith("tau_f")
    words = [f"-tau_options={options}", f"-tau_makefile=Makefile.tau{tags}", EXAMPLES / source]
    said = tau.run(script, *words, "-o", "app").stderr
    assert ("does not honour -optMICOffload" in said) == ("MIC" in options)
    tau.run("./app", "100")
    assert (present in tau.show(".").names(), absent in tau.show(".").names()) == (True, False)


@pytest.mark.parametrize("prefix", ["", "$(TAU_COMPILER)"])
def test_a_makefile_that_includes_taus(tau, tools, prefix):
    (tau / "Makefile").write_text(
        f"include {tools}/Makefile.tau-pthread-pdt\nCC = {prefix} $(TAU_CC)\napp:\n"
        f"\t$(CC) $(TAU_INCLUDE) $(TAU_DEFS) -c {EXAMPLES}/calls.c\n\t$(CC) calls.o -o app "
        "$(TAU_LIBS)"
    )
    tau.run("make")
    tau.run("./app", "10")
    assert ("outer" in tau.show(".").names()) == bool(prefix)


def test_tau_exec(tau):
    tau.build("mpicc", "threads.c", "-pthread")
    tau.run("mpirun", "-np", "1", "tau_exec", "-T", "mpi,pthread", "-io", "-memory", "./app")
    shown = tau.show(".")
    assert shown.event("Bytes Written <file=data.bin>")["total"] == 40960
    assert (shown.calls("MPI_Init"), shown["memory"]["leaks"][0]["bytes"]) == (1, 4096)
    assert "Did you mean '-ebs'" in tau.run("tau_exec", "-ebbs", "./app", status=2).stderr
    assert "LD_PRELOAD" in tau.run("tau_exec", "-s", "-T", "serial", "false").stderr


def test_tau_exec_keeps_the_status_and_passes_over_a_scripts_helpers(tau):
    tau.build("gcc", "endings.c", "-pthread")
    tau.run("tau_exec", "-T", "serial", "-ebs", "sh", "-c", "./app; ls; ./none", status=127)
    assert max(tau.show(".")["functions"], key=lambda each: each["samples"])["name"] == "last"
    assert "[UNWIND]" not in (tau / "profile.0.0.0").read_text()


@pytest.mark.parametrize(
    ("option", "maker"), [("-um", "cuda"), ("-rocm_pc", "rocm"), ("-l0", "level_zero")]
)
def test_tau_exec_for_gpus(tau, tmp_path, option, maker):
    stand_in = getattr(stand_ins, maker)(tmp_path)
    variables = {"CUDA_HOME": str(tmp_path), "ROCM_PATH": str(tmp_path), **stand_in.variables}
    ran = tau.run(
        "tau_exec", "-T", "serial", option, tmp_path / "cases", "shuttling", env=variables
    )
    assert ("lines of kernels are not measured" in ran.stderr) == (option == "-rocm_pc")
    profiles = "".join(path.read_text() for path in tau.folder.glob("profile.0.0.*"))
    assert re.search(r'(?m)^"solve ?" 20 0 ', profiles)


def test_tau_exec_ompt_and_opencl(tau):
    tau.build("mpicc", "hybrid.c", "-fopenmp")
    tau.run("tau_exec", "-ompt", "./app", env={"OMP_NUM_THREADS": "2"})
    assert any(name.startswith("OpenMP parallel") for name in tau.show(".").names())
    tau.build("gcc", "saxpy_opencl.c", "-lOpenCL")
    (tau / "cl").mkdir()
    tau.run("tau_exec", "-T", "serial", "-opencl", "./app", env={"PROFILEDIR": "cl"})
    assert tau.show("cl").calls("saxpy") == 5


def test_tau_python_and_tau_java(tau):
    need("javac")
    (tau / "a.py").write_text("def f(): pass\nfor _ in range(7): f()\n")
    tau.run("tau_python", f"-tau-python-interpreter={sys.executable}", "-u", "a.py")
    assert tau.show(".").calls("f") == 7
    (tau / "A.java").write_text(
        "class A { static void f() {} public static void main(String[] a) { f(); f(); } }"
    )
    tau.run("javac", "A.java")
    tau.run("tau_java", "-cp", ".", "A")
    assert tau.show(".").calls("A.f") == 2


@with_taus_output
def test_pprof_is_taus_byte_for_byte(tau):
    texts = list(OUTPUT.rglob("pprof*.txt"))
    assert len(texts) >= 10
    for path in texts:
        flags = path.stem.removeprefix("pprof").split()
        assert tau.run("pprof", *flags, cwd=path.parent).stdout == path.read_text(), path


def test_pprofs_flags(tau):
    write_run(tau / "run", [{"a": 61_500_000, "b": 2_000}, {"a": 10, "b": 3_000}])

    def names(*flags):
        lines = tau.run("pprof", "-f", "run/profile", *flags).stdout.splitlines()
        return [line[67:] for line in lines if line[:5].strip()[:1].isdigit() and "=>" not in line]

    assert names("-m", "0") == ["a", "b", "main"]
    assert names("-m", "-r", "1") == ["main", "a", "b"]
    assert names("-s", "-n", "1") == ["main", "-others-"] * 2
    assert "1:01.500" in tau.run("pprof", cwd=tau / "run").stdout
    assert " 61500 " in tau.run("pprof", "-p", cwd=tau / "run").stdout
    assert "-f PREFIX" in tau.run("pprof", status=1).stderr


WITH_SQUARES = """2 templated_functions
# Name Calls Subrs Excl Incl SumExclSqr ProfileCalls #
"even" 2 2 2000 2400 2000000 0 GROUP="TAU_USER"
"uneven" 2 0 400 400 100000 0 GROUP="TAU_IO"
0 aggregates
"""


def test_pprof_dumps_and_sorts_by_deviation(tau):
    write_run(tau / "run", [{"a": 3000, "b": 1000}] * 2, [("Bytes", 3, 8)])
    lines = tau.run("pprof", "-d", cwd=tau / "run").stdout.splitlines()
    assert lines[0] == "default.dep"
    assert re.fullmatch(r'0,0,0 0 "a" excl 3000 \d+\.\d\d GROUP="\w+"', lines[3])
    assert {line.split()[0] for line in lines if '"b" incl' in line} == {"0,0,0", "1,0,0", "t", "m"}
    assert sum(line.startswith('userevent 1,0,0 0 "Bytes" 3.000') for line in lines) == 1
    assert "SumExclSqr" in tau.run("pprof", "-v", cwd=tau / "run").stderr

    (tau / "profile.0.0.0").write_text(WITH_SQUARES)  # Calls of 1000 and 1000; of 100 and 300.
    rows = [line.split()[-2:] for line in tau.run("pprof", "-v").stdout.splitlines()[-2:]]
    assert rows == [["100", "uneven"], ["0", "even"]]


def test_paraprof_packs_dumps_and_opens(tau):
    write_run(tau / "run", [{"é𝄞": 5000, "MPI_Send": 7}] * 2, [("Bytes", 3, 8)])
    tau.run("paraprof", "--pack", "app.ppk", "run")
    tau.run("paraprof", "--dump", "app.ppk")
    assert tau.run("pprof").stdout == tau.run("pprof", cwd=tau / "run").stdout
    assert "paraprof.html" in tau.run("paraprof", env={"BROWSER": "echo"}).stdout
    assert "MPI_Send" in (tau / "paraprof.html").read_text()


@with_taus_output
def test_merging_and_listing_taus_own_trace(tau):
    def records(text):  # The sample has some of its machine's facts replaced.
        return [line for line in text.splitlines() if " | " not in line and "date" not in line]

    for path in (OUTPUT / "trace").glob("*.*"):
        shutil.copyfile(path, tau / path.name)
    tau.run("tau_treemerge.pl")
    ours = records(tau.run("tau_convert", "-dump", "tau.trc", "tau.edf").stdout)
    theirs = records((tau / "dump.txt").read_text())
    assert sorted(line[5:] for line in ours) == sorted(line[5:] for line in theirs)
    merged = tau.run("tau_convert", "-dump", "tau.trc", "tau.edf", cwd=OUTPUT / "trace/merged")
    assert records(merged.stdout) == theirs


def test_a_trace_is_merged_and_converted(tau, monkeypatch):
    tau.build("mpicc", "imbalance.c")
    tau.run("mpirun", "-np", "2", "tau_exec", "./app", "200", env={"TAU_TRACE": "1"})
    assert not list(tau.folder.glob("profile.*"))
    parts = sorted(tau.folder.glob("tautrace.*"))
    tau.run("tau_merge", "-a", "-e", "events.0.edf", "events.1.edf", "-m", "a.edf", *parts, "a.trc")
    times = np.fromfile(tau / "a.trc", RECORD)["time"].astype(np.int64)
    assert (times[0], np.diff(times).min()) == (0, 0)
    assert tau.show("a.trc").calls("MPI_Send") == 400
    monkeypatch.setattr(tau_trace_merge, "_RECORDS_AT_ONCE", 1)
    tau_trace_merge.merge(parts, tau / "b.trc", tau / "b.edf", from_zero=True)
    assert (np.fromfile(tau / "b.trc", RECORD)["time"] == times).all()
    assert sum(loading.load(tau / "b.trc").trace.event_counts) > 3000
    text = tau.run("tau_convert", "-vampir", "a.trc", "a.edf").stdout
    assert text.count("SENDMSG 0 FROM 1 TO 2 LEN 1024") == 200
    assert text.count(" DOWNTO ") == text.count(" UPTO ") + 2


@pytest.mark.parametrize("measurement", ["sample", "compiler-inst"])
def test_a_sites_tau(work, tools, measurement):
    """Our own tools stand in for it: no registry has TAU."""
    assert "no bin/tau_exec" in work.refuse("target", "edit", "--tau", ".")
    work.ask("target", "create", "site", "--tau", tools.parent.parent)
    work.ask("select", "site", measurement)
    work.instrument("mpicc", "imbalance.c", "-g")
    shown = work.trial("mpirun", "-np", "2", "./app", "20")
    assert (shown["ranks"], shown.calls("MPI_Send"), "work" in shown.names()) == (2, 40, True)
    assert shown["trial"]["command"] == ["mpirun", "-np", "2", "./app", "20"]
    assert not list(work.folder.glob("profile.*"))
