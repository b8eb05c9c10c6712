import subprocess

import pytest

from taucmd.errors import TauError
from taucmd.studies.builds import Builds, names_for


@pytest.fixture
def builds_by(tmp_path, monkeypatch):
    for name in ("source", "copies"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "source")
    (tmp_path / "source/n.c").write_text("int n(void) { return N; }\n")
    (tmp_path / "source/main.c").write_text("int n(void); int main(void) { return n(); }\n")

    def make(text, counted=True):
        text = f"echo >> count; {text}" if counted else text
        return Builds(text, ["n"], tmp_path / "copies", lambda: None)

    return make


def statuses(builds, values, command):
    """Each program exits with the value that it was built for."""
    found = ""
    for value in values:
        failed = builds.provide({"n": value}, command)
        found += "-" if failed else str(subprocess.run(command).returncode)
    return found


def count():
    with open("count") as file:
        return len(file.read())


def test_a_program_elsewhere_is_put_back_and_its_objects_are_made_to_match(builds_by):
    builds = builds_by("rm -f ../app; gcc -DN={n} -c n.c && gcc main.c n.o -o ../app")
    assert (statuses(builds, "12x121", ["../app"]), count()) == ("12-121", 3)
    builds.leave({"n": "1"}, ["../app"])
    assert (builds.values_in_place, count()) == ({"n": "1"}, 4)


def test_a_library_is_put_back_too(builds_by):
    builds = builds_by(
        "gcc -DN={n} -shared -fPIC n.c -o ../libn.so && "
        'gcc main.c -L.. -ln -Wl,-rpath,"$PWD/.." -o app'
    )
    assert statuses(builds, "121212", ["./app"]) == "121212"
    assert count() <= 3


def test_a_build_that_writes_an_input_is_repeated(builds_by, capsys):
    builds = builds_by("echo exit {n} > input; cp /bin/sh app")
    assert (statuses(builds, "1121", ["./app", "input"]), count()) == ("1121", 3)
    assert "the builds also differ in input" in capsys.readouterr().err


def test_a_build_that_does_nothing_is_refused(builds_by):
    builds = builds_by("test -e app || gcc -DN={n} main.c n.c -o app", counted=False)
    with pytest.raises(TauError, match="app as it was"):
        statuses(builds, "12", ["./app"])


def test_builds_that_ignore_their_values_get_a_warning(builds_by, capsys):
    builds = builds_by("gcc -DN=1 main.c n.c -o app")
    assert statuses(builds, "12", ["./app"]) == "11"
    builds.leave({"n": "1"}, ["./app"])
    assert "every build gave the same program" in capsys.readouterr().err


def test_which_sweeps_a_build_depends_on():
    names = ["opt", "np", "CFLAGS", "OMP_NUM_THREADS", "UNROLL"]
    assert names_for("make O={opt}", names, ["{np}"]) == ["opt", "CFLAGS"]
    assert names_for("make U=$UNROLL", names, ["{np}"]) == ["CFLAGS", "UNROLL"]
    assert names_for("make", names, ["{np}"]) == ["opt", "CFLAGS", "UNROLL"]
