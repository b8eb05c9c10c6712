"""Real runtimes on devices that are the host's processor: OpenMP offload, OpenCL and SYCL."""

from dataclasses import replace

import pytest
from harness import PROGRAMS, need
from made_up import made_up
from toolchains import SLOW, toolchain

from taucmd.analysis import limits

MEBIBYTE = 1 << 20


def place_of(comment, name="offload.c"):
    source = (PROGRAMS / "devices" / name).read_text()
    return f"{name}:{source[: source.index(f'/* {comment} */')].count(chr(10)) + 1}"


def build_offloading(work, name):
    need("clang-tools-19")
    home = toolchain("offload") / "usr/lib/llvm-19/lib"
    flags = ("-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu", f"-I{home}/clang/19/include")
    linking = (f"-L{home}", f"-Wl,--disable-new-dtags,-rpath,{home}")
    work.build("clang-19", f"devices/{name}", *flags, *linking)
    work.measure("--openmp")


@pytest.fixture
def offloading(work):
    build_offloading(work, "offload.c")
    return work


def test_target_constructs_have_their_lines_counts_and_bytes(offloading):
    shown = offloading.trial("./app")
    assert offloading.last.stdout == "7 6 on 1\n"
    paths = shown.paths()
    for name, calls in (("add", 7), ("twice", 3)):
        construct = f"main > {name} > OpenMP target {place_of(name)}"
        assert paths[construct]["calls"] == calls
        assert paths[f"{construct} > OpenMP kernel {place_of(name)}"]["calls"] == calls
    moved = {
        (f"OpenMP target enter data {place_of('enter')}", "Host to Device"): MEBIBYTE,
        (f"OpenMP target update {place_of('update')}", "Device to Host"): 8000,
        (f"OpenMP target {place_of('twice')}", "Host to Device"): 6 * MEBIBYTE,
        (f"OpenMP target {place_of('twice')}", "Device to Host"): 6 * MEBIBYTE,
        (f"OpenMP target exit data {place_of('exit')}", "Device to Host"): MEBIBYTE,
        (f"OpenMP target memcpy {place_of('memcpy')}", "Host to Device"): 4096,
    }
    totals = {
        tuple(path.split(" => ")[-2:]): event["total"]
        for event in shown["events"]
        if event["name"].startswith("Bytes") and (path := event["name"].partition(" : ")[2])
    }
    assert totals == {(call, f"Memory copy {way}"): size for (call, way), size in moved.items()}


def test_a_construct_with_nowait_belongs_to_the_thread_that_met_it(work):
    build_offloading(work, "nowait.c")
    shown = work.trial("./app")
    assert work.last.stdout == "10\n"
    at = place_of("nowait", "nowait.c")
    kernel = f"main > step > OpenMP task {at} > OpenMP target {at} > OpenMP kernel {at}"
    assert shown.paths()[kernel]["calls"] == 10
    assert shown.calls(f"OpenMP target enter data {place_of('data', 'nowait.c')}") == 1
    [idle] = [each for each in shown["findings"] if each["kind"] == "device_idle"]
    assert idle["function"] == "prepare"
    assert not [name for name in shown.names() if name.startswith("OpenMP parallel")]
    assert "thread_imbalance" not in shown.kinds()
    work.ask("select", "sample")
    assert "thread_imbalance" not in work.trial("./app").kinds()


def test_the_doctor_finds_a_runtime_that_reports_target_constructs(work, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(toolchain("offload") / "usr/lib/llvm-19/lib"))
    checks = work.json("doctor")
    [offload] = [each for each in checks if each["name"] == "OpenMP offload"]
    assert (offload["works"], "llvm-19" in offload["detail"]) == (True, True)


def test_taus_variable_turns_offload_off(offloading):
    shown = offloading.trial("./app", env={"TAU_OMPT_DISABLE_OFFLOAD": "1"})
    assert "overrides --openmp-offload" in offloading.last.stderr
    assert not [name for name in shown.names() if name.startswith("OpenMP target")]


def test_on_a_gpu_openmp_alone_gives_constructs_and_bytes(work):
    work.build("gcc", "devices/offload_to_gpu.c", "-ldl")
    work.measure("--openmp")
    shown = work.trial("./app")
    [construct] = [each for each in shown["functions"] if each["name"].startswith("OpenMP target")]
    assert construct["calls"] == 5
    assert shown.event("Bytes copied from Host to Device")["total"] == 5000
    assert shown["threads"] == 1
    assert any("add --cuda, --rocm or --level-zero" in note for note in shown["notes"])


def test_opencl(work):
    work.build("gcc", "saxpy_opencl.c", "-lOpenCL")
    work.measure("--opencl", "--trace")
    shown = work.trial("./app", env={"POCL_CACHE_DIR": str(work / "pocl")})
    assert work.last.stdout == "y = 10\n"
    kernel = shown.paths()["main > clEnqueueNDRangeKernel > saxpy"]
    assert kernel["calls"] == shown.calls("clEnqueueNDRangeKernel") == 5
    assert 0 < kernel["exclusive"] < shown["elapsed"]
    for way in ("Host to Device", "Device to Host"):
        assert shown.event(f"Bytes copied from {way}")["total"] == 4 * MEBIBYTE
    computing, waiting = (
        sum(at[key] for at in shown["timeline"]) for key in ("computing", "waiting")
    )
    assert computing > 0.2 * waiting, "compiling the kernel is no wait"
    need("otf2-print")
    work.ask("trial", "export", "--format", "otf2", "--destination", "out")
    printed = work.run("otf2-print", "out/traces.otf2")
    assert (printed.stdout.count('"saxpy"'), printed.stderr) == (10, "")


def test_a_kernel_that_the_driver_has_built_needs_no_rebuild():
    profile = made_up({0: {"main > _pocl_kernel_saxpy_workgroup": 1}})
    functions = [each._replace(file="") for each in profile.functions]
    assert limits.without_lines(replace(profile, functions=functions)) == []
    functions = [each._replace(name=each.name.removeprefix("_pocl_kernel_")) for each in functions]
    assert len(limits.without_lines(replace(profile, functions=functions))) == 1


def test_opencls_fills_and_maps_and_a_missing_driver(work):
    work.build("gcc", "devices/opencl.c", "-lOpenCL")
    work.measure("--opencl")
    shown = work.trial("./app", env={"POCL_CACHE_DIR": str(work / "pocl")})
    assert work.last.stdout == "3007, properties 0, status -7\n"
    assert "is OpenCL device 0, queue 0." in work.ask("trial", "show", "--view", "threads").stdout
    assert shown.paths()["main > clEnqueueNDRangeKernel > count"]["calls"] == 3000
    assert shown.event("Bytes set on Device")["total"] == MEBIBYTE
    assert shown.event("Bytes mapped from Device")["total"] == 4096

    shown = work.trial("./app", env={"OCL_ICD_VENDORS": str(work / ".tau")})
    assert work.last.stdout == "no platform\n"
    assert any("OpenCL found no platform" in note for note in shown["notes"])


@SLOW
def test_sycl(work):
    home = toolchain("sycl")
    build = ("-fsycl", "-g", "-O2", f"-Wl,-rpath,{home}/lib", PROGRAMS / "devices/sycl.cpp")
    work.run(home / "bin/icpx", *build, "-o", "app")
    work.measure("--opencl")
    shown = work.trial("./app", env={"OCL_ICD_VENDORS": str(home / "etc/OpenCL/vendors")})
    assert work.last.stdout == "64\n"
    kernels = {}
    for path, node in shown.paths().items():
        caller, is_kernel, _ = path.partition(" > clEnqueueNDRangeKernel > ")
        if is_kernel:
            kernels[caller] = node
    assert {caller: node["calls"] for caller, node in kernels.items()} == {
        "main > add": 7,
        "main > twice": 3,
    }
    assert kernels["main > add"]["name"].startswith("AddOne<")
    assert kernels["main > add"]["name"].endswith("298, 299> >")
    assert shown.event("Bytes set on Device")["total"] == MEBIBYTE
    for way in ("Host to Device", "Device to Host"):
        assert shown.event(f"Bytes copied from {way}")["total"] == 2 * MEBIBYTE
