"""Nonblocking messages in OTF2, as otf2-print reads them."""

import re
from collections import Counter

from harness import ROOT, need

STARTS = {"MPI_IRECV": "MPI_IRECV_REQUEST", "MPI_ISEND_COMPLETE": "MPI_ISEND"}


def exported(work):
    """Each message record, with the call that it is in and the call that started its request."""
    need("otf2-print")
    work.ask("trial", "export", "--format", "otf2", "--destination", "otf2")
    printed = work.run("otf2-print", "--warnings-as-errors", "otf2/traces.otf2")
    assert printed.stderr == ""
    calls, started, records = {}, {}, Counter()
    for kind, location, rest in re.findall(r"(?m)^([A-Z_]+) +(\d+) +\d+ +(.*)$", printed.stdout):
        request = re.search(r"Request: (\d+)", rest)
        if kind == "ENTER":
            calls[location] = re.search(r'"(.*)"', rest)[1]
        elif kind in STARTS.values():
            assert (kind, location, request[1]) not in started
            started[kind, location, request[1]] = calls[location]
        elif kind in STARTS:
            records[kind, started.pop((STARTS[kind], location, request[1])), calls[location]] += 1
        elif kind in ("MPI_SEND", "MPI_RECV"):
            records[kind, calls[location]] += 1
    assert started == {}
    return records


def test_each_request_starts_and_completes_in_its_own_call(work, mpi):
    work.measure("--trace")
    work.build(mpi[0], "mpi_sizes.c", "-w")
    work.trial(*mpi[1], "./app", "requests")
    assert exported(work) == {
        ("MPI_IRECV", "MPI_Irecv", "MPI_Wait"): 4,
        ("MPI_ISEND_COMPLETE", "MPI_Isend", "MPI_Wait"): 2,
        ("MPI_ISEND_COMPLETE", "MPI_Issend", "MPI_Wait"): 2,
        ("MPI_IRECV", "MPI_Imrecv", "MPI_Testall"): 2,
        ("MPI_ISEND_COMPLETE", "MPI_Isend", "MPI_Testall"): 2,
        ("MPI_IRECV", "MPI_Startall", "MPI_Waitall"): 12,
        ("MPI_ISEND_COMPLETE", "MPI_Startall", "MPI_Waitall"): 12,
        ("MPI_SEND", "MPI_Isend"): 2,
        ("MPI_RECV", "MPI_Recv"): 2,
    }


def test_threads_that_all_make_requests(work, mpi):
    work.measure("--trace")
    work.build(mpi[0], "mpi_cases.c", "-pthread", "-w")
    work.trial(*mpi[1], "./app", "threads")
    assert exported(work) == {
        ("MPI_IRECV", "MPI_Irecv", "MPI_Waitall"): 2000,
        ("MPI_ISEND_COMPLETE", "MPI_Isend", "MPI_Waitall"): 2000,
    }


def test_a_trace_of_the_first_format_has_its_requests(empty):
    empty.ask("trial", "import", ROOT / "tests/stored/1/trial.zip")
    assert exported(empty) == {
        ("MPI_IRECV", "MPI_Irecv", "MPI_Wait"): 20,
        ("MPI_SEND", "MPI_Send"): 20,
    }
