import os
import socket

import pytest
from harness import need
from hypothesis import given
from hypothesis import strategies as st

from taucmd.data import cpu_lists

CPU = min(os.sched_getaffinity(0))


@pytest.mark.parametrize("measurement", ["sample", "profile"])
def test_ranks_on_one_cpu_are_told_how_to_bind(work, mpi, measurement):
    need("taskset")
    work.ask("select", measurement)
    work.build(mpi[0], "balanced.c")
    shown = work.trial(*mpi[1], "taskset", "-c", CPU, "./app")
    first, *rest = shown["findings"]
    assert first["kind"] == "shared_cores"
    assert f"ranks 0, 1 share CPU {CPU}" in first["text"]
    assert ("mpirun --bind-to core" if "openmpi" in mpi[0] else "-bind-to core") in first["try"]
    assert (first["evidence"]["cpus"], first["evidence"]["ranks"]) == ([CPU], [0, 1])
    assert all(each["saving"] == 0 for each in rest if each["kind"] == "mpi_wait")
    for rank, each in enumerate(shown["placement"]):
        assert (each["host"], each["rank"]) == (socket.gethostname(), rank)
        assert (each["allowed"], each["used"]) == ([CPU], [CPU])
        assert each["waiting"] > 0.15
    row = work.ask("trial", "show", "--view", "placement", "--rank", "1").stdout.splitlines()[-1]
    assert row.split()[:4] == ["1", "0", str(CPU), str(CPU)]
    assert work.show("--rank", "1")["findings"][0]["text"] == first["text"]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_threads_on_one_cpu(work, compiler):
    work.build(compiler, "two_loops.c", "-fopenmp")
    env = {"OMP_PLACES": f"{{{CPU}}}", "OMP_PROC_BIND": "true", "OMP_WAIT_POLICY": "active"}
    shown = work.trial("./app", env=env)
    first = shown["findings"][0]
    assert f"2 threads share CPU {CPU}" in first["text"]
    assert "OMP_PLACES=cores" in first["try"]
    assert [each["allowed"] for each in shown["placement"]] == [[CPU], [CPU]]


@given(st.sets(st.integers(0, 300), min_size=1))
def test_a_list_of_cpus_reads_back(numbers):
    cpus = cpu_lists.parse(cpu_lists.text_of(sum(1 << number for number in numbers)))
    assert cpu_lists.members(cpus) == sorted(numbers)


@given(st.text("0123456789,- x", max_size=12))
def test_any_other_text_is_a_list_or_nothing(text):
    cpus = cpu_lists.parse(text)
    assert cpus == 0 or cpu_lists.parse(cpu_lists.text_of(cpus)) == cpus
    assert cpus == 0 or "x" not in text
