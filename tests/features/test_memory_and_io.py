import pytest
from harness import MPIS


def leaks(shown):
    return [(s["path"].split(" => ")[-1], s["count"], s["bytes"]) for s in shown["memory"]["leaks"]]


@pytest.mark.parametrize("static", [False, True])
def test_allocs_leaks_three_blocks(work, static):
    work.measure("--memory-alloc", "--heap-usage")
    if static:
        work.instrument("gcc", "allocs.c", "-static")
    else:
        work.build("gcc", "allocs.c")
    shown = work.trial("./app", "5000")
    assert leaks(shown) == [("leak_here", 3, 3000)]
    assert shown["memory"]["leaks"][0]["line"] == 9
    assert shown.event("Heap Allocate")["count"] >= 5003
    assert shown.kinds()[0] == "memory_leak"
    assert "allocs.c:9 main => leak_here" in work.ask("trial", "show", "--view", "memory").stdout
    work.ask("trial", "export", "--destination", "out")
    assert leaks(work.show("out")) == leaks(shown)


def test_a_static_program_must_be_linked_for_what_is_asked(work):
    work.instrument("gcc", "allocs.c", "-static")
    work.ask("measurement", "edit", "--io")
    assert "cannot measure io" in work.tau("./app", status=1).stderr


@pytest.mark.parametrize(
    ("compiler", "name", "text"),
    [
        ("g++", "a.cc", "#include <vector>\nint *volatile p;\nint main() {\n"
         "std::vector<int> v(99); p = v.data();\np = new int[250]; }\n"),
        ("gfortran", "a.f90", "program a\ninteger, pointer, volatile :: p(:), q(:)\n"
         "allocate(q(99))\ndeallocate(q)\nallocate(p(250))\nprint *, size(p)\nend\n"),
    ],
)  # fmt: skip
def test_new_and_allocate(work, compiler, name, text):
    (work / name).write_text(text)
    work.build(compiler, work / name)
    work.measure("--memory-alloc")
    [leak] = work.trial("./app")["memory"]["leaks"]
    assert (leak["count"], leak["bytes"], leak["line"]) == (1, 1000, 5)


def test_a_library_that_leaves_a_loader_error_before_we_start(work):
    (work / "early.c").write_text(
        "#include <dlfcn.h>\n"
        "void *found; /* Prevents a tail call, which glibc's dlsym does not survive here. */\n"
        '__attribute__((constructor)) void early(void) { found = dlsym(RTLD_DEFAULT, "none"); }\n'
    )
    work.build("gcc", work / "early.c", "-D_GNU_SOURCE", "-shared", "-fPIC", name="libearly.so")
    work.build("gcc", "allocs.c", "-Wl,--no-as-needed", work / "libearly.so")
    work.measure("--memory-alloc", "--io")
    assert leaks(work.trial("./app", "10")) == [("leak_here", 3, 3000)]


def test_stdio_is_counted_once_and_its_output_is_unchanged(work):
    (work / "a.c").write_text(
        '#include <stdio.h>\nint main(void) { char line[9]; FILE *f = fopen("a b.txt", "w+");\n'
        'for (int i = 0; i < 100; i++) fprintf(f, "%04d\\n", i);\nrewind(f);\n'
        'while (fgets(line, 9, f)) {}\nfclose(f); printf("%s", line); }\n'
    )
    work.build("gcc", work / "a.c")
    work.measure("--io")
    shown = work.trial("./app")
    assert work.last.stdout == "0099\n"
    moved = {a["kind"]: (a["calls"], a["bytes"]) for a in shown["io"] if a["file"] == "a b.txt"}
    assert moved == {"write": (100, 500), "read": (100, 500)}
    assert shown.paths()["main > fprintf"]["calls"] == 100


def test_threads_writes_ten_blocks(work, mpi):
    compiler, launcher = mpi
    work.build(compiler, "threads.c", "-pthread")
    work.measure("--io")
    shown = work.trial(*launcher[:-1], "1", "./app")
    written = shown.event("Bytes Written <file=data.bin>")
    assert (written["count"], written["mean"]) == (10, 4096)
    assert shown.event("Write Bandwidth (MB/s) <file=data.bin>")["min"] > 0
    assert shown.event("Bytes Written <file=data.bin> : main => write")["total"] == 40960


@pytest.mark.parametrize("instrumented", [False, True])
def test_everything_at_once(work, instrumented):
    compiler, launcher = MPIS["openmpi"]
    work.ask("target", "edit", "--mpi-cc", compiler)
    zone = work / "powercap/intel-rapl:0"
    zone.mkdir(parents=True)
    for name, text in (("name", "package-0"), ("energy_uj", "5"), ("max_energy_range_uj", "9")):
        (zone / name).write_text(text)
    flags = "--io --memory-alloc --heap-usage --track-memory-footprint --callsite --mpit --power"
    more = f"--trace --comm-matrix --openmp --opencl --shmem --compiler-inst {instrumented}"
    work.measure(*flags.split(), *more.split(), "--metrics", "CPU_TIME", "page-faults")
    (work.instrument if instrumented else work.build)(compiler, "resources.c", "-pthread")
    shown = work.trial(*launcher, "./app", env={"TAUCMD_POWERCAP": str(zone.parent)})

    assert (shown["ranks"], shown["metrics"]) == (2, ["TIME", "CPU_TIME", "page-faults"])
    assert leaks(shown) == [("leak_here", 12, 12000)]
    assert {(a["file"], a["kind"]): (a["calls"], a["bytes"]) for a in shown["io"]} == {
        **{(f"data{n}.bin", "write"): (10, 40960) for n in range(4)},
        ("shared.bin", "MPI-IO write"): (2, 2048),
        ("shared.bin", "MPI-IO read"): (2, 800),
    }
    faults = work.show("--metric", "page-faults").function("touch" if instrumented else "worker")
    assert faults["inclusive"] == pytest.approx(20000, rel=0.01 if instrumented else 0.1)
    ranks, [host] = shown["memory"]["ranks"], shown["memory"]["hosts"]
    assert all(50e6 <= rank["heap"] < 70e6 and rank["high_water"] > 40e6 for rank in ranks)
    assert host["high_water"] == sum(rank["high_water"] for rank in ranks)
    sites = [site for site in shown["callsites"] if site["function"] == "MPI_Barrier"]
    assert sorted(site["calls"] for site in sites) == [2, 8]
    assert [pair["bytes"] for pair in shown["matrix"]] == [1024, 1024]
    assert [zone["zone"] for zone in shown["power"]] == ["package-0"]
    assert shown.event("pml_ob1_unexpected_msgq_length")["count"] >= 2

    work.ask("trial", "show", "--html", "page.html")
    page = (work / "page.html").read_text()
    assert all(f'"name":"{v}"' in page for v in ("memory", "io", "metrics", "callsites"))
    work.ask("trial", "export", "--format", "tau", "--destination", "out")
    defined = (work / "out/events.0.edf").read_text()
    for name in ("Heap Memory Used (KB)", "Bytes Written <file=data0.bin>", "VmRSS", "page-faults"):
        assert name in defined
