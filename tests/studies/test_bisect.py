import json
import os
import signal

import pytest
from harness import PROGRAMS, Workspace, wait_until
from repositories import Checkout, drawn

from taucmd.runner import worktrees

HOSTILE = "</script><img src=x> $(touch pwned) \033[2J"


@pytest.fixture
def checkout(work):
    work.measure("--baseline")
    return Checkout(work.folder)


def bisect(work, *words, **options):
    work.last = work.tau("trial", "bisect", "--json", *words, **options)
    return json.loads(work.last.stdout)


def pause(milliseconds, status=0):
    return {"src/pause.h": f"#define MILLISECONDS {milliseconds}\n#define STATUS {status}\n"}


def sleeping(seconds):
    return {"job.sh": f"#!/bin/sh\nsleep {seconds}\n"}


def test_the_commit_is_found_in_two_sittings_and_nothing_is_touched(work, checkout):
    source = {"src/app.c": (PROGRAMS / "bisected.c").read_text()}
    good = checkout.commit("Begin", {**source, **pause(30)})
    crashing = checkout.commit("Crash", pause(30, status=3))
    checkout.commit("Repair", pause(30))
    broken = checkout.commit("Break", {"src/pause.h": "#error unfinished\n"})
    parent = checkout.commit("Repair", pause(30))
    culprit = checkout.commit(HOSTILE, pause(120))
    checkout.commit()
    (work / "src/input.txt").write_text("untracked")
    (work / "src/pause.h").write_text("edited")
    (work / "src/app").write_bytes(b"\x7fELF built by the user")
    (work / ".git/hooks/post-checkout").write_text(f"#!/bin/sh\ntouch {work.folder}/hooked\n")
    (work / ".git/hooks/post-checkout").chmod(0o755)
    checkout.git("bisect", "start")
    before, inside = checkout.snapshot(), Workspace(work / "src")
    words = (good, "HEAD", "--build", "make app", "./app")
    as_in_a_hook = {"GIT_INDEX_FILE": str(work / ".git/index"), "GIT_DIR": str(work / ".git")}

    found = bisect(inside, "--budget", "0s", *words, env=as_in_a_hook)
    assert (found["verdict"], found["culprit"], found["whole"]["rounds"]) == ("unfinished", None, 1)
    assert "uncommitted changes to pause.h" in inside.last.stderr
    assert checkout.snapshot() == before
    (work / "src/app").write_bytes(before[work / "src/app"])  # The user builds again.

    found = bisect(inside, *words)
    assert "Going on from trial 3." in inside.last.stderr
    assert (found["verdict"], found["parent"]) == ("found", parent)
    assert (found["culprit"]["commit"], found["culprit"]["subject"]) == (culprit, HOSTILE)
    assert found["interval"][0] > 1.01 and found["rounds"] >= 8
    reasons = {each["commit"]: each["reason"] for each in found["skipped"]}
    assert reasons[broken] == "does not build" and "exit status 3" in reasons[crashing]
    assert "#error unfinished" in inside.last.stderr
    assert checkout.snapshot() == before
    assert not list((work / ".tau/studies").iterdir())

    [slow] = (each for each in found["tested"] if each["commit"] == culprit)
    assert work.show(slow["trials"][0]["trial"])["trial"]["git_commit"] == culprit
    shown = inside.json("trial", "history")["commits"]
    assert [each["commit"] for each in shown] == [each["commit"] for each in found["tested"]]


def test_the_function_is_named_on_a_page_where_a_subject_stays_text(work):
    checkout = Checkout(work.folder)
    program = (
        f'#include "{PROGRAMS}/spin.h"\n'
        "KEEP void steady(void) { SPIN(0.01); }\n"
        "KEEP void grown(void) { SPIN(%s); }\n"
        "int main(void) { steady(); grown(); }\n"
    )
    checkout.commit("Begin", {"app.c": program % 0})
    culprit = checkout.commit(HOSTILE, {"app.c": program % 0.12})
    build = ("--build", "gcc -g -O1 app.c -o app")
    work.tau("trial", "bisect", "HEAD~", "HEAD", *build, "--html", "page.html", "./app")
    page = drawn(work / "page.html")
    assert f'<h1>{culprit[:9]} "&lt;/script&gt;&lt;img src=x&gt;' in page and "<img" not in page
    assert "<p>grown grew by" in page
    assert 'title="grown\nwith callees' in page and "<circle" in page
    assert "+KEEP void grown(void) { SPIN(0.12); }" in page


def test_a_run_that_hangs_is_stopped_and_skipped_which_leaves_a_range(work, checkout):
    good = checkout.commit("Begin", sleeping(0.02))
    broken = checkout.commit(HOSTILE, {"broken": ""})
    checkout.git("rm", "broken")
    hanging = checkout.commit("Hang", {"job.sh": "#!/bin/sh\nkill -TERM $PPID; exec sleep 60\n"})
    bad = checkout.commit("Slow", sleeping(0.1))
    words = ("trial", "bisect", good, bad, "--build", "test ! -e broken")
    said = work.tau(*words, "./job.sh", status=143).stderr
    assert f"add: --skip {hanging[:9]}" in said and "Stopped." in said
    assert checkout.git("worktree", "list").count("\n") == 0

    done = work.tau(*words, "--skip", hanging, "./job.sh", env={"COLUMNS": "200"})
    assert "Building" not in done.stderr  # All that it needs is in the journal.
    assert "The slowdown came with one of 3 commits" in done.stdout
    assert f'{broken[:9]} "{HOSTILE[:-4]}?[2J" does not build' in done.stdout
    assert done.stdout.endswith(f"Next: git diff {good[:9]} {bad[:9]}\n")


def test_a_commit_that_never_ends_is_skipped_unasked(work, checkout):
    good = checkout.commit("Begin", sleeping(0.02))
    hanging = checkout.commit("Hang", sleeping(600))
    found = bisect(work, good, checkout.commit("Slow", sleeping(0.1)), "./job.sh")
    [skipped] = found["skipped"]
    assert (found["verdict"], skipped["commit"]) == ("range", hanging)
    assert "time limit" in skipped["reason"]


def test_a_bad_that_is_faster_gets_no_culprit(work, checkout):
    checkout.commit("Begin", sleeping(0.1))
    checkout.commit("Speed up", sleeping(0))
    (work / "deck").write_text("mine")
    found = bisect(work, "HEAD~", "HEAD", "--copy=deck", "--build", "cat deck", "sh job.sh < deck")
    assert (found["verdict"], found["culprit"], found["suspects"]) == ("not slower", None, [])


def test_code_that_comes_from_the_users_checkout_is_pointed_out(work):
    checkout = Checkout(work.folder)
    library = f'#include "{PROGRAMS}/spin.h"\nvoid solve(void) {{ SPIN(0.05); }}\n'
    checkout.commit("Begin", {"solve.c": library, "app.c": "void solve(); int main() { solve(); }"})
    checkout.commit()
    installed = work.folder.parent / "libsolve.so"
    work.run("gcc", "-g", "-shared", "-fPIC", "solve.c", "-o", installed)
    build = ("--build", f"gcc app.c {installed} -o app")
    found = bisect(work, "HEAD~", "HEAD", *build, "--budget", "0", "./app")
    assert (found["shared_source"], found["same_program"]) == (str(work / "solve.c"), "app")
    assert "in your own checkout, which all commits will share" in work.last.stderr


def test_the_next_bisect_clears_what_a_killed_one_left(work, checkout):
    checkout.commit()
    checkout.commit()
    words = ("trial", "bisect", "HEAD~", "HEAD", "--build")
    build = f"touch {work.folder.parent}/building; sleep 60"
    first = work.start(*words, build, "true", start_new_session=True)
    wait_until((work.folder.parent / "building").exists)
    assert "already running" in work.tau(*words, build, "true", status=1).stderr
    os.killpg(first.pid, signal.SIGKILL)
    first.communicate()
    assert len(checkout.git("worktree", "list").splitlines()) == 2
    assert "GOOD" in (said := work.refuse(*words, "echo no rule; false", "true"))
    assert "does not build.\n  no rule\n" in said
    assert len(checkout.git("worktree", "list").splitlines()) == 1
    assert not list((work / ".tau/studies").iterdir())


def test_a_program_that_all_commits_would_share_is_refused(work, checkout, monkeypatch):
    checkout.commit("Begin", {"job.sh": "", "deck": ""})
    checkout.commit()
    work.build("gcc", "racing.c")
    ends = ("trial", "bisect", "HEAD~", "HEAD")
    for command in (
        ["mpirun", work / "app"],
        ["sh", work / "job.sh"],
        [f"cd {work.folder}; ./app"],
    ):
        assert "in your own checkout" in work.refuse(*ends, *command, status=2)
    assert "Write it as ./app" in work.refuse(*ends, work / "app", status=2)
    assert "own checkout" in work.refuse(*ends, "--build", f"make -C {work.folder}", "x", status=2)
    assert "one program with itself" in work.refuse(*ends, "sleep", "0")
    monkeypatch.setenv("PATH", f"{work.folder}:{os.environ['PATH']}")
    assert "one program with itself" in work.refuse(*ends, "app", "deck")
    assert "add: --build COMMAND" in work.refuse(*ends, "./app")
    (work.folder.parent / "data").touch()
    assert f"as {work.folder.parent}/data" in work.refuse(*ends, "sh", "job.sh", "../data")


def test_what_cannot_be_bisected(work):
    def refusal(*words, status=2):
        return work.refuse("trial", "bisect", *words, status=status)

    assert "in no git repository" in refusal("a", "b", "true", status=1)
    checkout = Checkout(work.folder)
    fork = checkout.commit()
    checkout.commit("On main")
    checkout.git("checkout", "-q", "-b", "topic", fork)
    checkout.commit("On topic")
    assert "no commit 'v9'" in refusal("v9", "HEAD", "true", status=1)
    assert "same commit" in refusal("topic", "HEAD", "true")
    assert "earlier, faster commit first" in refusal("main", fork, "true")
    assert f"parted at {fork[:9]}" in refusal("main", "topic", "true")
    assert "Did you mean '--build'?" in refusal(fork, "main", "--biuld", "make", "true")
    assert "--build needs a value" in refusal(fork, "main", "--build")
    assert "COMMAND" in refusal(fork, "main", "--build", "make")
    assert "there is no deck" in refusal(fork, "--copy", "deck", "main", "true")
    assert "names GOOD or BAD" in refusal(fork, "main", "--skip", "main", "true")
    assert "Add --submit" in refusal(fork, "main", "--nodes", "2", "true")
    assert "Choose one" in refusal("--json", fork, "main", "--html", "page.html", "true")
    assert "a folder that exists" in refusal(
        fork, "main", "--html", "out/page.html", "true", status=1
    )


def test_submodules_are_at_their_own_commits_and_stay_untouched(tmp_path):
    library, checkout = Checkout(tmp_path / "library"), Checkout(tmp_path / "app")
    old = library.commit("Old", {"version": "1"})
    library.commit("New", {"version": "2"})
    checkout.git("submodule", "add", library.folder, "extern/lib")
    checkout.git("-C", "extern/lib", "checkout", "-q", old)
    checkout.git("add", "extern/lib")
    first = checkout.commit()
    checkout.git("-C", "extern/lib", "checkout", "-q", "main")
    checkout.git("add", "extern/lib")
    checkout.commit()
    checkout.git("worktree", "add", "--detach", tmp_path / "unmounted")
    (tmp_path / "unmounted").rename(tmp_path / "elsewhere")
    for is_dropped in (False, True):
        if is_dropped:
            checkout.git("rm", "extern/lib")
            checkout.commit()
        before = checkout.snapshot()
        assert worktrees.add(checkout.folder, first, tmp_path / "trees/one") == []
        assert (tmp_path / "trees/one/extern/lib/version").read_text() == "1"
        worktrees.remove_all_in(tmp_path / "trees")
        assert checkout.snapshot() == before and not (tmp_path / "trees").exists()
