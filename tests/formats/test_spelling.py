import pytest
from hypothesis import given
from hypothesis import strategies as st

from taucmd.data.events import Event
from taucmd.event_kinds import EventKind
from taucmd.formats.spelling import events

PIECES = (
    *("Message size sent to", " all nodes", " node 07", " node 7", "MPI-IO ", "Bytes Read"),
    *("Heap Allocate", "MEMORY LEAK! ", " <file=", ", line=3", ">", " : ", " => ", "x", " "),
    "(Energy in Joules)",
)


@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
def test_every_name_of_an_event_comes_back_as_it_was(name):
    assert events.name_of(*events.parse(name)) == name


@pytest.mark.parametrize(
    ("name", "event", "peer"),
    [
        ("Message size sent to node 12", Event(EventKind.SENT, by_peer=True), 12),
        ("MPI-IO Bytes Read <file=a b>", Event(EventKind.BYTES_READ, "MPI-IO", "a b"), -1),
        (
            "MEMORY LEAK! Heap Allocate <file=a.c, line=3> : main => f",
            Event(EventKind.LEAKED, "", "a.c", 3, ("main", "f")),
            -1,
        ),
        ("dram:0:1 (Energy in Joules)", Event(EventKind.ENERGY, "dram:0:1"), -1),
        ("Iterations : main", Event(name="Iterations", path=("main",)), -1),
    ],
)
def test_what_a_name_says(name, event, peer):
    assert events.parse(name) == (event, peer)
