"""Every maker's back end gives the same profile of the same work. No GPU is needed."""

import functools
import os
import re
import statistics

import pytest
import stand_ins
from harness import PROGRAMS
from toolchains import toolchain

MEBIBYTE = 1 << 20
each_maker = pytest.mark.parametrize("maker", ["cuda", "rocm", "level_zero"])


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return functools.cache(lambda maker: getattr(stand_ins, maker)(tmp_path_factory.mktemp(maker)))


@pytest.fixture
def run(work, built):
    def run(maker, program, *flags, status=0):
        stand_in = built(maker)
        if stand_in.target:
            work.ask("target", "edit", *stand_in.target)
        work.measure(stand_in.flag, *flags)
        name, *words = program.split()
        options = {"env": stand_in.variables} if stand_in.variables else {}
        return work.trial(stand_in.folder / name, *words, status=status, **options), stand_in

    return run


def finding(shown, kind):
    [found] = [each for each in shown["findings"] if each["kind"] == kind]
    return found


@each_maker
def test_kernels_side_by_side_keep_their_times_and_callers(run, work, maker):
    shown, stand_in = run(maker, "cases streams", "--thread-per-gpu-stream", "--trace")
    assert work.last.stdout == "done\n"
    for name in ("left", "right"):
        kernel = shown.paths()[f"main > streams > {stand_in.launch} > {name}"]
        assert (kernel["calls"], kernel["exclusive"]) == (10, pytest.approx(0.1, rel=0.01))
    assert shown.calls(stand_in.launch) == 20
    assert shown["threads"] == 3
    work.ask("trial", "export", "--format", "otf2", "--destination", "out")
    printed = work.run("otf2-print", "out/traces.otf2")
    assert (printed.stdout.count('"left(int)"'), printed.stderr) == (20, "")


@each_maker
def test_copies_have_their_way_and_bytes(run, maker):
    shown, stand_in = run(maker, "cases copies")
    ways = ("Host to Device", "Device to Host", "Device to Device", "Peer to Peer")
    for size, way in enumerate(ways, 1):
        assert shown.event(f"Bytes copied from {way}")["total"] == size * MEBIBYTE
        copy = shown.paths()[f"main > copies > {stand_in.copy} > Memory copy {way}"]
        assert copy["exclusive"] == pytest.approx(size * MEBIBYTE * 1e-9, rel=0.01)
    if maker == "rocm":
        assert shown.calls("__amd_rocclr_fillBufferAligned") == 1
    else:
        assert shown.event("Bytes set on Device")["total"] == 5 * MEBIBYTE


@each_maker
def test_queued_kernels_keep_their_caller(run, maker):
    shown, stand_in = run(maker, "cases queued")
    assert shown.paths()[f"main > queued > {stand_in.launch} > brief"]["calls"] == 2000
    assert "short_kernels" not in shown.kinds()


@each_maker
def test_a_kill_loses_no_work_that_has_ended(run, maker):
    shown, _ = run(maker, "cases killed", status=None)
    assert shown.calls("brief") == 1000


@each_maker
def test_long_names_stay_whole(run, maker):
    shown, _ = run(maker, "cases long_names")
    assert {"k" * 1500 + "1", "k" * 1500 + "2"} <= set(shown.names())


@pytest.mark.parametrize("maker", ["cuda", "level_zero"])
def test_work_that_was_recorded_before_hangs_below_its_launch(run, maker):
    shown, stand_in = run(maker, "graph")
    kernel = shown.paths()[f"main > {stand_in.launch_graph} > node"]
    assert (kernel["calls"], kernel["exclusive"]) == (60, pytest.approx(0.06, rel=0.01))


def test_the_compilers_stubs_are_left_out(run):
    shown, _ = run("cuda", "cases stubs")
    assert shown.paths()["main > stubs > cudaLaunchKernel > saxpy"]["calls"] == 2


def test_work_without_times_is_counted_and_leads_to_no_finding(run, work, built):
    stand_in = built("level_zero")
    work.measure("--level-zero")
    shown = work.trial(
        stand_in.folder / "cases", "starved", env={**stand_in.variables, "NO_CLOCK": "1"}
    )
    assert (shown.calls("solve"), shown.function("solve")["exclusive"]) == (15, 0)
    assert any("Level Zero gave no times" in note for note in shown["notes"])
    assert "device_idle" not in shown.kinds()


def test_many_short_steps_are_found_among_other_calls(run):
    shown, _ = run("cuda", "cases chatty")
    assert sum(step["count"] for step in shown["steps"]) == 5000


def test_steps_go_by_launches(run):
    shown, _ = run("cuda", "cases shuttling")
    assert len(shown["steps"]) == 20


def test_the_back_end_links_with_the_real_cupti(work):
    [home] = toolchain("cupti").glob("targets/*")
    work.ask("target", "edit", "--cuda-toolkit", home)
    work.measure("--cuda")
    work.trial("true")
    assert "cannot build" not in work.last.stderr
    assert str(home) in "".join(work.ask("cache", "list").stdout.split())


def test_unified_memory_and_the_lines_of_a_kernel(run):
    shown, _ = run("cuda", "graph", "--cuda-lines")
    assert shown.event("Bytes migrated from Host to Device")["total"] == 40 * MEBIBYTE
    lines = {at["line"]: at["value"] for at in shown["lines"] if at["file"] == "/src/node.cu"}
    assert lines == pytest.approx({10: 0.015, 11: 0.045}, rel=0.01)


@each_maker
def test_only_the_host_code_that_keeps_the_device_waiting_is_blamed(run, work, maker):
    shown, _ = run(maker, "cases starved")
    source = (PROGRAMS / "devices/cases.c").read_text()
    line = source[: source.index("keeps it waiting")].count("\n") + 1
    idle = finding(shown, "device_idle")
    assert (idle["function"], idle["evidence"]["line"]) == ("prepare", line)
    assert idle["evidence"]["busy_seconds"] == pytest.approx(0.9, rel=0.01)
    assert idle["evidence"]["idle_seconds"] >= 0.27
    assert "meanwhile" not in idle["text"]
    assert not [e for e in work.show("--window", "0.1,9")["events"] if "Device Idle" in e["name"]]


def test_the_host_code_is_named_by_what_could_be_moved(run):
    shown, _ = run("cuda", "cases helped")
    idle = finding(shown, "device_idle")
    before, between = idle["text"].split("From its first work")
    assert "while the host is in read_mesh (" in before
    assert "while the host is in update_halo (" in between
    assert idle["function"] == "update_halo"


def test_in_the_timeline_a_kernel_is_named_and_an_idle_device_waits(run):
    shown, _ = run("cuda", "cases paused")
    named = [at for at in shown["timeline"] if at["function"] == "lengthy"]
    assert sum(at["seconds"] for at in named) == pytest.approx(1, rel=0.3)
    in_pause = [at["computing"] for at in shown["timeline"] if at["function"] == "prepare"]
    assert statistics.median(in_pause) <= 0.5


def test_a_pause_among_many_kernels_is_no_kernels_time(run, work):
    shown, _ = run("cuda", "cases crowded")
    pause = [at for at in shown["timeline"] if at["function"] == "prepare"]
    assert statistics.median(at["computing"] for at in pause) < 0.55
    window = f"{pause[1]['start']},{pause[-2]['start']}"
    functions = work.show("--window", window)["functions"]
    assert sum(each["exclusive"] for each in functions if each["name"] == "brief") < 0.01


@each_maker
def test_work_that_is_reported_late_fills_the_gaps_of_other_queues(run, maker):
    shown, _ = run(maker, "cases covered")
    assert shown.event("Seconds of Device Busy")["total"] == pytest.approx(2, rel=0.05)
    idle = sum(e["total"] for e in shown["events"] if e["name"] == "Seconds of Device Idle")
    assert idle < 0.1  # The one stream's gaps come to 0.4 s. The clocks are not tied exactly.


def test_the_copy_that_dominates_is_named(run):
    shown, _ = run("cuda", "cases shuttling")
    copies = finding(shown, "device_copies")
    assert "0.20 s in 20 calls, is Memory copy Host to Device by cudaMemcpy in" in copies["text"]
    assert (copies["function"], copies["saving"]) == ("shuttling", pytest.approx(0.2, rel=0.01))


@pytest.mark.parametrize(
    ("flag", "cause"),
    [("--cuda", "CUDA toolkit|NVIDIA GPU"), ("--rocm", "rocprofiler-sdk|AMD GPU")],
)
def test_without_a_gpu_the_host_is_still_measured(work, flag, cause):
    if any(map(os.path.exists, ("/dev/nvidiactl", "/dev/kfd"))):
        pytest.skip("this machine has a GPU")
    work.build("gcc", "racing.c")
    work.measure(flag)
    shown = work.trial("./app")
    assert re.search(f"warning: .*({cause})", work.last.stderr)
    assert re.search(cause, work.ask("trial", "show").stdout.replace("\n  ", " "))
    assert "main" in shown.names()
