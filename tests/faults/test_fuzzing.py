"""Seeded damage to each input that has no test of its own kind: a result or our error, no other."""

import contextlib
import io
import json
import tempfile
import zipfile
from pathlib import Path

import pytest
from harness import PROGRAMS, ROOT, Workspace, damaged
from hypothesis import given, settings
from hypothesis import strategies as st

from taucmd.builder.source import c_family, fortran
from taucmd.builder.source.edits import UnsupportedError
from taucmd.builder.source.fortran_text import Form
from taucmd.errors import TauError
from taucmd.formats.spelling.functions import parse_sampled, parse_timer
from taucmd.model.measurement import Measurement
from taucmd.model.overrides import OTHER_VARIABLES, overridden
from taucmd.select_file import SelectFile
from taucmd.toolchain import c_header

ARCHIVES = sorted(ROOT.glob("tests/stored/*/trial.zip"))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=3,
)


def with_one_value_replaced(document, draw):
    if isinstance(document, dict | list) and document and draw(st.integers(0, 5)):
        key = draw(
            st.sampled_from([*document] if isinstance(document, dict) else range(len(document)))
        )
        document[key] = with_one_value_replaced(document[key], draw)
        return document
    return draw(VALUES)


def survives(work, *words):
    """With a result or our error, and no exception."""
    assert work.ask(*words, status=None).returncode in (0, 1, 2)


def test_a_failed_assertion_in_the_product_is_not_survived(work, monkeypatch):
    def failing(words):
        raise AssertionError("in the product")

    monkeypatch.setattr("taucmd.cli.app.run", failing)
    with pytest.raises(AssertionError, match="in the product"):
        survives(work, "trial", "list")


@pytest.mark.parametrize("path", ARCHIVES, ids=lambda path: path.parent.name)
@given(st.data())
def test_an_archive(path, data):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = data.draw(st.sampled_from(sorted(members)))
    if name.endswith(".json") and data.draw(st.booleans()):
        members[name] = json.dumps(with_one_value_replaced(json.loads(members[name]), data.draw))
    else:
        members[name] = damaged(members[name], data.draw)
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(made := io.BytesIO(), "w") as out:
        for each, content in members.items():
            out.writestr(each, content)
        out.close()
        Path(folder, "a.zip").write_bytes(made.getvalue())
        survives(Workspace(Path(folder)), "trial", "show", "a.zip")


@settings(max_examples=40)
@given(st.data())
def test_a_tau_commander_project(data):
    tables = with_one_value_replaced(json.loads((PROGRAMS / "project.json").read_text()), data.draw)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "project.json").write_text(json.dumps(tables))
        survives(Workspace(Path(folder)), "project", "import", ".")


@given(st.data())
def test_variables(data):
    names = st.sampled_from(sorted({*OTHER_VARIABLES, *Measurement().variables()}))
    values = st.sampled_from(["0", "1", "otf2", "nan", "1e999", "²"]) | st.text(max_size=8).filter(
        lambda t: "\0" not in t
    )
    with contextlib.suppress(TauError):
        changed, _ = overridden(
            Measurement(), data.draw(st.dictionaries(names, values, max_size=4))
        )
        assert overridden(changed, changed.variables())[0].metrics == changed.metrics


@given(st.text("[]{}@,0 =>#()*;aMPI_", max_size=40))
def test_timer_names_and_headers(text):
    assert parse_timer(text).line >= 0 <= parse_sampled(text).line
    assert all(function.name.startswith("MPI_") for function in c_header.parse(text, "MPI_"))


@pytest.mark.parametrize("name", ["exits.cc", "exits.f90", "legacy.f"])
@settings(max_examples=40)
@given(st.data())
def test_source(name, data):
    source = damaged((PROGRAMS / name).read_bytes(), data.draw)
    with contextlib.suppress(UnsupportedError):
        if name.endswith(".cc"):
            found = c_family.instrument(source, name, True, SelectFile())
        else:
            found = fortran.instrument(source, None, name, Form(name[-1] == "f", 72), SelectFile())
        assert len(found.text(found.timers)) >= len(source.strip()) * bool(found.timers)


@pytest.mark.parametrize("name", ["deep.c", "deep.f90"])
def test_source_that_nests_without_end(name):
    with contextlib.suppress(UnsupportedError):
        if name.endswith(".c"):
            source = b"void f(void) " + b"{" * 20000 + b"}" * 20000
            found = c_family.instrument(source, name, False, SelectFile())
        else:
            source = b"program p\n" + b"do\n" * 3000 + b"end do\n" * 3000 + b"end\n"
            found = fortran.instrument(source, None, name, Form(False, 72), SelectFile())
        assert len(found.timers) == 1
