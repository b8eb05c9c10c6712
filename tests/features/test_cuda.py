"""These need an NVIDIA GPU, and `make gpu` runs them. test_device_model.py needs none."""

import os
import subprocess

import pytest
from harness import PROGRAMS

from taucmd.runner import loading
from taucmd.store import trace_profile

HAS_GPU = os.path.exists("/dev/nvidiactl")
MEBIBYTE = 1 << 20
SOURCE = PROGRAMS / "cuda_cases.cu"


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    if not HAS_GPU:
        pytest.skip("no NVIDIA GPU: the CUDA code did not run")
    program = tmp_path_factory.mktemp("cuda") / "cases"
    flags = ("-g", "-O2", "-lineinfo", "-arch=native")
    subprocess.run(["nvcc", *flags, SOURCE, "-o", program], check=True)
    return program


@pytest.fixture
def run(work, cases):
    def run(case, *flags, **options):
        work.measure("--cuda", *flags)
        return work.trial(cases, case, **options)

    return run


def test_both_interfaces_and_a_thread_for_each_stream(work, cases):
    work.measure("--cuda")
    work.build("nvcc", "saxpy.cu")
    shown = work.trial("./app", env={"TAU_CUPTI_API": "both", "TAU_THREAD_PER_GPU_STREAM": "1"})
    assert work.last.stdout == "y = 10\n"
    assert shown.paths()["main > cudaLaunchKernel > cuLaunchKernel > saxpy"]["calls"] == 10
    assert shown.event("Bytes copied from Host to Device")["total"] == 4 * MEBIBYTE
    assert shown["threads"] == 4


def test_kernel_times_agree_with_events(run, work):
    shown = run("timed")
    assert shown.function("busy")["exclusive"] == pytest.approx(float(work.last.stdout), rel=0.05)
    assert (shown["threads"], shown["notes"]) == (2, [])


def test_a_kill_loses_no_work_that_has_ended(run):
    shown = run("killed", status=None)
    assert shown.calls("brief") == 1000
    assert any("last work on the GPU" in note for note in shown["notes"])


def test_queued_kernels_keep_their_caller(run):
    assert run("queued").paths()["main > queued > cudaLaunchKernel > brief"]["calls"] == 500


def test_every_launch_of_many_is_counted(run):
    assert run("many").paths()["main > many > cudaLaunchKernel > brief"]["calls"] == 200_000


def test_long_names_stay_whole(run):
    kernels = [f for f in run("long_names")["functions"] if f["group"] == "GPU kernel"]
    endings = sorted(kernel["name"].rpartition("298, ")[2] for kernel in kernels)
    assert endings == ["299>, 1>()", "299>, 2>()"]


def test_copies_and_fills(run, work):
    shown = run("copies")
    assert work.last.stdout == "7\n"
    ways = ("copied from Host to Device", "set on Device", "copied from Device to Device")
    for size, way in enumerate((*ways, "copied from Device to Host"), 1):
        assert shown.event(f"Bytes {way}")["total"] == size * MEBIBYTE
    assert shown.paths()["main > copies > cudaMemset > Memory set"]["calls"] == 1


def test_a_graphs_kernels_hang_below_its_launch(run, work):
    kernel = run("graph").paths()["main > graph > cudaGraphLaunch > busy"]
    assert work.last.stdout == "cudaSuccess\n"
    assert (kernel["calls"], kernel["exclusive"]) == (60, pytest.approx(0.06, rel=0.05))


def test_unified_memory(run, work):
    shown = run("managed")
    assert work.last.stdout == "48\n"
    for way in ("Host to Device", "Device to Host"):
        assert shown.event(f"Bytes migrated from {way}")["total"] == 48 * MEBIBYTE


def test_overlapping_kernels_keep_their_times_in_a_trace(run, work):
    assert run("streams", "--trace").function("busy")["exclusive"] == pytest.approx(0.4, rel=0.05)
    traced = trace_profile.profile_of(loading.load(work / ".tau/trials/1").trace)
    busy = [function.name for function in traced.functions].index("busy(long long)")
    flat = traced.summaries.flat
    assert flat.inclusive[flat.item == busy].sum() == pytest.approx(0.4, rel=0.05)


def test_a_reset_of_the_device(run):
    assert run("reset").calls("brief") == 10


def test_a_child_ends_without_waiting_for_cupti(run):
    assert run("forked").calls("brief") == 2


def test_lines_of_a_kernel(run):
    shown = run("lines", "--cuda-lines")
    numbered = enumerate(SOURCE.read_text().splitlines(), 1)
    [first] = [number for number, text in numbered if text.endswith("// a quarter")]
    seconds = {row["line"]: row["value"] for row in shown["lines"] if row["file"] == str(SOURCE)}
    whole = shown.function("two_loops")["exclusive"]
    assert seconds[first] / whole == pytest.approx(0.25, abs=0.03)
    assert seconds[first + 1] / whole == pytest.approx(0.75, abs=0.03)
