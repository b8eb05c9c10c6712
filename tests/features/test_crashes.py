import os
import resource
import subprocess

import pytest


@pytest.mark.parametrize(
    ("how", "status", "function", "line"),
    [("null", 139, "fall", 11), ("handled", 139, "fall", 11), ("overflow", 139, "descend", None),
     ("abort", 134, "main", 30)],
)  # fmt: skip
def test_the_stack_is_shown(work, how, status, function, line):
    work.build("gcc", "crashes.c")
    shown = work.trial("./app", how, status=status)
    [crash] = shown["crashes"]
    frame = next(frame for frame in crash["stack"] if frame["file"].endswith("crashes.c"))
    assert (frame["function"], frame["line"]) == (function, line or frame["line"])
    assert work.last.stdout == "handler\n" * (how == "handled")
    assert shown.kinds()[0] == "crash"
    assert f"  {function} at crashes.c:" in work.ask("trial", "show").stdout


def test_a_signal_that_is_survived_is_no_crash(work):
    work.build("gcc", "crashes.c")
    assert work.trial("./app", "survived")["crashes"] == []
    assert work.trial("./app", "null", status=139, env={"TAU_TRACK_SIGNALS": "0"})["crashes"] == []


def test_the_core_is_still_dumped(work):
    def dumps():
        limit = resource.getrlimit(resource.RLIMIT_CORE)[1]
        child = subprocess.Popen(
            ["./app", "null"],
            cwd=work.folder,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (limit, limit)),
        )
        return os.waitpid(child.pid, 0)[1]

    work.build("gcc", "crashes.c")
    plain = dumps()
    work.measure("--compiler-inst")
    work.instrument("gcc", "crashes.c")
    assert dumps() == plain
