from harness import need

MEBIBYTES_4 = 4 << 20


def test_openshmem(work):
    need("oshrun")
    work.build("oshcc", "shmem_ring.c")
    work.ask("application", "edit", "--shmem")
    shown = work.trial("oshrun", "-np", "2", "./app", env={"OMPI_MCA_memory": "^patcher"})
    assert work.last.stdout == "token 7\n" * 2
    assert shown["ranks"] == 2
    assert shown.paths()["main > shmem_long_put"]["calls"] == 20
    pairs = [(p["sender"], p["receiver"], p["messages"], p["bytes"]) for p in shown["matrix"]]
    assert pairs == [(0, 1, 11, 8008), (1, 0, 11, 8008)]


def test_opencl(work):
    work.build("gcc", "saxpy_opencl.c", "-lOpenCL")
    work.measure("--opencl", "--trace")
    shown = work.trial("./app", env={"POCL_CACHE_DIR": str(work / "pocl")})
    assert work.last.stdout == "y = 10\n"
    kernel = shown.paths()["main > clEnqueueNDRangeKernel > saxpy"]
    assert kernel["calls"] == shown.calls("clEnqueueNDRangeKernel") == 5
    assert 0 < kernel["exclusive"] < shown["elapsed"]
    for way in ("Host to Device", "Device to Host"):
        assert shown.event(f"Bytes copied from {way}")["total"] == MEBIBYTES_4
    need("otf2-print")
    work.ask("trial", "export", "--format", "otf2", "--destination", "out")
    printed = work.run("otf2-print", "out/traces.otf2")
    assert (printed.stdout.count('"saxpy"'), printed.stderr) == (10, "")
