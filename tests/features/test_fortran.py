import pytest


@pytest.fixture
def mpif90(mpi):
    return mpi[0].replace("mpicc", "mpif90")


@pytest.mark.parametrize("binding", [1, 2, 3], ids=["mpif.h", "mpi", "mpi_f08"])
def test_each_binding_counts_a_call_once(work, mpi, mpif90, binding):
    work.measure("--comm-matrix")
    work.build(mpif90, "bindings.F90", f"-DBINDING={binding}", "-O0", "-w")
    shown = work.trial(*mpi[1], "./app")
    assert work.last.stdout == "3 8 everyone T\n"
    calls = {f["name"]: f["calls"] for f in shown["functions"] if f["group"] == "MPI"}
    once = ("Init", "Comm_rank", "Allreduce", "Comm_set_name", "Comm_get_name", "Finalize")
    assert calls == {
        **{f"MPI_{name}": 2 for name in once},
        **{f"MPI_{name}": 10 for name in ("Irecv", "Isend", "Waitall", "Barrier")},
        **{f"MPI_{name}": 1 for name in ("Send", "Recv", "Wtick")},
    }
    assert [(t["messages"], t["bytes"]) for t in shown["matrix"]] == [(5, 80), (6, 88)]
    assert round(shown.event("Message size received from all nodes")["total"]) == 168
    assert shown.paths()["main > MAIN__ > MPI_Waitall"]["calls"] == 10


@pytest.mark.parametrize("measurement", ["sample", "compiler-inst", "source-inst"])
def test_module_procedures_have_their_source_names(work, mpi, mpif90, measurement):
    work.ask("select", measurement)
    work.instrument(mpif90, "ring.f90", "-fno-inline")
    shown = work.trial(*mpi[1], "./app")
    assert work.last.stdout == "total 4000\n"
    assert shown.function("relax")["line"] == 6
    assert shown.calls("relax") == (0 if measurement == "sample" else 100)
    [path] = [path for path in shown.paths() if path.endswith("MPI_Sendrecv")]
    assert path.endswith(" > exchange > MPI_Sendrecv")


def test_one_name_in_two_modules(work):
    module = "module {0}\ncontains\nsubroutine step()\nend subroutine\nend module\n"
    main = "use a, only: one => step\nuse b\ncall one()\ncall step()\ncall step()\nend\n"
    (work / "two.f90").write_text(module.format("a") + module.format("b") + main)
    work.ask("select", "compiler-inst")
    work.tau("gfortran", "two.f90")
    shown = work.trial("./a.out")
    assert (shown.calls("a::step"), shown.calls("b::step")) == (1, 2)


def test_static_linkage_times_fortrans_calls(work, mpi, mpif90):
    work.ask("application", "edit", "--linkage", "static")
    work.instrument(mpif90, "bindings.F90", "-DBINDING=3", "-w")
    shown = work.trial(*mpi[1], "./app")
    assert (shown["ranks"], shown.calls("MPI_Waitall")) == (2, 10)
