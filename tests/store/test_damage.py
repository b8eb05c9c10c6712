"""A stored trial that has lost a file, or a part of one."""

import shutil

import pytest
from harness import ROOT

from taucmd.store.array_file import Reader


@pytest.fixture
def folder(empty):
    shutil.copytree(ROOT / "tests/stored/2/project", empty / ".tau")
    return empty / ".tau/trials/1"


def test_a_trace_that_is_cut_off_leaves_the_profile(empty, folder):
    (folder / "trace.tau").write_bytes((folder / "trace.tau").read_bytes()[:2000])
    shown = empty.show()
    assert (shown.calls("work"), shown["trace"]) == (20, None)
    assert any("trace.tau is damaged" in note for note in shown["notes"])
    assert "is damaged" in empty.refuse("trial", "show", "--view", "waits")
    assert "is damaged" in empty.ask("trial", "export", "--format", "archive").stderr


def test_a_damaged_trace_is_not_archived(empty, folder):
    reader = Reader((folder / "trace.tau").open("rb"), "")
    *_, (_, _, offset, _) = reader.json(reader.document()["blocks"])[0][1]["time"]
    data = bytearray((folder / "trace.tau").read_bytes())
    data[offset + 20] ^= 1
    (folder / "trace.tau").write_bytes(data)
    assert "is damaged" in empty.refuse("trial", "export", "--format", "archive")
    assert not list(empty.folder.glob("*.zip"))


def test_a_missing_file_is_named(empty, folder):
    (folder / "trace.tau").unlink()
    assert "trace.tau is missing" in empty.refuse("trial", "show", "--view", "waits")
    (folder / "profile.tau").unlink()
    assert "profile.tau is missing" in empty.show()["trial"]["problem"]
