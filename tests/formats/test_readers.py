import contextlib
import gzip
import runpy
import struct
import tempfile
from pathlib import Path

import pytest
from harness import ROOT, damaged, write_profile, write_run
from hypothesis import given
from hypothesis import strategies as st

import taucmd
from taucmd.finishing import raw
from taucmd.formats.export import write_profile as write_in
from taucmd.runner.loading import load

EVENTS = [("Message size sent to node 1", 3, 8)]


@pytest.fixture
def run(empty):
    return write_run(empty / "run", [{"f": 100, "g": 50}, {"f": 300, "g": 50}], EVENTS)


def test_many_ranks_have_their_known_answers(empty):
    profile = runpy.run_path(str(ROOT / "benchmarks/make_profiles.py"))["profile"]
    for rank in range(600):
        (empty / f"profile.{rank}.0.0").write_text(profile(rank, 5))
    shown = empty.show(".")
    top = shown["functions"][0]
    assert (shown["ranks"], top["name"], top["calls"]) == (600, "f4", 3000)
    assert top["by_rank"] == pytest.approx([5e-6 * (100 + rank % 10) for rank in range(600)])


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: b"\n" + data.replace(b"\n", b"\n\n"),
        lambda data: data.rstrip(),
        lambda data: data.replace(b"GROUP", b"group"),
    ],
    ids=["crlf", "bom", "blank lines", "no last newline", "letter case"],
)
def test_files_as_people_save_them(empty, run, save):
    clean = empty.show("run")
    for path in run.iterdir():
        path.write_bytes(save(path.read_bytes()))
    assert empty.show("run") == clean


def test_a_cut_off_rank_is_named_and_hides_no_other(empty, run):
    lines = (run / "profile.0.0.0").read_text().splitlines(keepends=True)
    (run / "profile.0.0.0").write_text("".join(lines[:4]) + lines[4][:9])
    shown = empty.show("run")
    assert "run/profile.0.0.0:5: the file is cut off" in shown["notes"][0]
    assert shown.function("f")["exclusive"] == pytest.approx(300e-6)
    assert "profile.0.0.0:5" in empty.refuse("trial", "import", "run/profile.0.0.0")
    assert not (empty / ".tau").exists()


def test_a_cut_off_merged_file_keeps_its_whole_threads(empty, run):
    empty.ask("trial", "export", "run", "--format", "merged")
    (empty / "tauprofile.xml").write_text((empty / "tauprofile.xml").read_text()[:-80])
    shown = empty.show("tauprofile.xml")
    assert shown["ranks"] == 1
    assert shown["notes"][0].startswith("tauprofile.xml:")


def test_xml_entities_are_not_expanded(empty):
    (empty / "a.xml").write_text('<!DOCTYPE a [<!ENTITY e "x">]><profile_xml>&e;</profile_xml>')
    assert "a.xml:1:" in empty.refuse("trial", "show", "a.xml")


def test_an_endless_call_path_is_refused(empty):
    write_profile(empty / "run", 0, [(" => ".join("f" * 5000), 1, 1, 1, "TAU_CALLPATH")])
    assert "more than 1000 frames" in empty.refuse("trial", "show", "run")


def packed(version):
    """Two metrics, one function and one event, on rank 3."""

    def ints(*values):
        return struct.pack(f">{len(values)}i", *values)

    def texts(*values):
        return b"".join(struct.pack(">H", len(v.encode())) + v.encode() for v in values)

    metadata = ints(0, 0, 1) + texts("Site", "é") + ints(1, 3, 0, 0, 1) + texts("pid", "7")
    return b"".join(
        [
            "PPK".encode("utf-16-be") + ints(version, 1),
            metadata if version == 2 else ints(0),
            ints(2) + texts("PAPI_FP_OPS", "TIME") + ints(1) + texts("MPI"),
            ints(1) + texts("MPI_Send()") + ints(1, 0) + ints(1) + texts("size"),
            ints(1, 3, 0, 0, 1, 0) + struct.pack(">6d", 4, 0, 90, 90, 2e6, 2e6),
            ints(1, 0, 2) + struct.pack(">4d", 1, 3, 2, 10),
        ]
    )


@pytest.mark.parametrize("version", [1, 2])
def test_packed_profiles(empty, version):
    (empty / "a.ppk").write_bytes(gzip.compress(packed(version)))
    shown = empty.show("a.ppk")
    assert (shown.calls("MPI_Send"), shown.function("MPI_Send")["exclusive"]) == (4, 2)
    assert empty.show("a.ppk", "--metric", "PAPI_FP_OPS").function("MPI_Send")["exclusive"] == 90
    assert [shown.event("size")[key] for key in ("min", "max")] == [1, 3]
    assert shown["metadata"] == ({"Site": "é", "pid": "7"} if version == 2 else {})
    (empty / "a.ppk").write_bytes(gzip.compress(packed(version)[:-9]))
    assert "cut off" in empty.refuse("trial", "show", "a.ppk")


NAMES = st.text('abc"<>&,():~=é[]{}\\%', min_size=1, max_size=12).map("f{}".format)


@given(
    st.dictionaries(NAMES, st.integers(1, 10**12), min_size=1, max_size=4),
    st.sampled_from(["tau", "merged"]),
)
def test_any_name_and_time_survives_reading_and_writing(times, form):
    with tempfile.TemporaryDirectory() as folder:
        write_in(load(write_run(Path(folder, "in"), [times])).profile, form, Path(folder))
        found = {f.name: f.exclusive * 1e6 for f in taucmd.load_profile(folder).functions()}
    assert found == pytest.approx({"main": 0, **times})


@pytest.mark.parametrize("form", ["tau", "merged", "ppk"])
@given(st.data())
def test_damage_gives_a_profile_or_a_message(form, data):
    with tempfile.TemporaryDirectory() as folder:
        if form == "ppk":
            path = Path(folder, "a.ppk")
            path.write_bytes(gzip.compress(damaged(packed(2), data.draw)))
        else:
            source = load(write_run(Path(folder, "in"), [{"f": 5, "MPI_Send": 2}], EVENTS))
            [path] = write_in(source.profile, form, Path(folder))
            path.write_bytes(damaged(path.read_bytes(), data.draw))
        try:
            profile = taucmd.load_profile(path)
        except taucmd.TauError as error:
            assert path.name in str(error) or "no timers" in str(error)
        else:
            assert profile.ranks == 1
            profile.findings()


@given(
    st.lists(
        st.tuples(
            st.integers(0, 6), st.sampled_from([0, 63, 64, 128, 2**31]), st.binary(max_size=120)
        )
    )
)
def test_raw_blocks_of_any_content_are_survived(blocks):
    body = b"".join(
        (struct.pack("=II", kind, size) + data).ljust(128, b"\0") for kind, size, data in blocks
    )
    header = struct.pack("=8sIiQQQQQd", b"TAUCMDrw", 1, 42, 0, 64 + len(body), 0, 0, 0, 1.0)
    with contextlib.suppress(taucmd.TauError):
        assert raw.parse(header + body, "file").process.pid == 42
