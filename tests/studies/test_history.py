"""Histories of real commits. Most trials have made-up times, so that no machine can blur them."""

import random

import pytest
from harness import Workspace
from made_up import made_up
from repositories import Checkout, drawn

from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.runner.project import Project

HOSTILE = "</script><img src=x> \033[2J"


class Lab(Checkout):
    def __init__(self, work):
        super().__init__(work.folder)
        self.project, self.random = Project.open(str(work.folder)), random.Random(1)

    def ran(self, commit, solve=1.0, output=0.5, repeat=1, **about):
        for _ in range(repeat):
            times = {"main > solve": solve, "main > output": output}
            times = {path: time * self.random.gauss(1, 0.005) for path, time in times.items()}
            usual = {"command": ["./app", "-n", "2"], "directory": str(self.folder)}
            usual |= {"elapsed": sum(times.values()), "settings": {"measurement": {"sample": True}}}
            record = TrialRecord(git_commit=commit, **usual | about)
            self.project.adopt(Result("", record, made_up({0: times})), None)
        return commit


@pytest.fixture
def lab(work):
    return Lab(work)


def gate(work, *words, status):
    return work.ask("trial", "history", "--fail-if-slower", "5", *words, status=status).stderr


def test_steps_are_marked_in_gits_order_with_their_functions(work, lab):
    commits = [lab.commit(HOSTILE if number == 8 else "Tidy") for number in range(24)]
    for number in lab.random.sample(range(24), 24):
        if number != 16:
            outlier = 1 if number == 3 else 0
            lab.ran(commits[number], 0.6 if number >= 8 else 1, 0.5 + outlier + (number >= 16) / 5)
    found = work.json("trial", "history")
    assert [each["commit"] for each in found["commits"]] == commits[:16] + commits[17:]
    assert [each["commit"] for each in found["commits"] if each["stray"]] == [commits[3]]
    assert found["commits"][0]["functions"]["solve"] == pytest.approx(1, rel=0.02)
    keys = ("kind", "before", "after", "commits", "function")
    assert [[change[key] for key in keys] for change in found["changes"]] == [
        ["step", commits[7], commits[8], 1, "solve"],
        ["step", commits[15], commits[17], 2, "output"],
    ]
    assert found["percent"] == pytest.approx(100 * (1.3 / 1.1 - 1), abs=1)

    text = work.ask("trial", "history").stdout
    *lines, last = text.splitlines()
    assert len(lines) < 30 and max(map(len, lines)) <= 80 and "\033" not in text
    assert "change  solve  output  subject" in text
    assert "solve shrank by 0.40 s" in " ".join(text.split())
    assert last.endswith(f"bisect {commits[15][:9]} {commits[17][:9]} --build make ./app -n 2")
    assert f"slower than {commits[15][:9]}; the limit is 5%" in gate(work, status=1)
    assert gate(work, "--since", commits[17], status=0) == ""
    work.ask("trial", "history", "--fail-if-slower", "25%")

    work.ask("trial", "history", "--html", "page.html")
    page = drawn(work / "page.html")
    assert f"<h1>At {commits[-1][:9]} it is 18." in page
    assert "&lt;img src=x&gt;" in page and "<img" not in page
    assert page.count("<tr") == 24 and "</span>solve</span>" in page

    work.ask("dashboard", "--html", "page.html")
    page = drawn(work / "page.html")
    assert "<h1>job has " in page and "<h2>History of here-app-sample</h2>" in page
    assert f"At {commits[-1][:9]} it is 18." in page and "./app -n 2</td>" in page


def test_half_a_percent_a_commit_fails_the_gate(work, lab):
    for number in range(20):
        lab.ran(lab.commit(), output=0.5 + 0.0075 * number)
    [drift] = work.json("trial", "history")["changes"]
    assert (drift["kind"], drift["function"]) == ("drift", "output")
    assert "Drift of +0." in work.ask("trial", "history").stdout
    assert "the limit is 5%" in gate(work, "--json", status=1)


def test_the_gate_passes_an_outlier_but_nothing_that_it_cannot_judge(work, lab):
    lab.ran(lab.commit())
    assert "no earlier commit" in gate(work, status=1)
    lab.ran(lab.commit(), solve=2)
    assert "too few to rule out" in gate(work, status=1)
    for _ in range(8):
        lab.ran(lab.commit())
    assert gate(work, status=0) == ""
    newest = lab.commit()
    assert "HEAD has no trial" in gate(work, status=1)
    lab.ran(newest, solve=2)
    assert "may be noise, so it passes" in (doubt := gate(work, status=0))
    assert newest[:9] not in doubt
    assert work.ask("trial", "history").stdout.endswith("create --repeat 3 ./app -n 2\n")
    lab.ran(newest, solve=2, repeat=2, host="another")
    assert f"add: --since {newest[:9]}" in " ".join(gate(work, status=1).split())
    gate(work, "--since", newest, status=0)
    assert "differed in: host." in " ".join(work.ask("trial", "history").stdout.split())


def test_trials_that_are_not_comparable_are_left_out_and_said_so(work, lab):
    (work / "other").mkdir()
    first = lab.commit()
    lab.git("checkout", "-q", "-b", "topic")
    side = lab.commit("On topic")
    lab.git("checkout", "-q", "-b", "abandoned")
    unmerged = lab.commit()
    lab.git("checkout", "-q", "main")
    second, third, merge = lab.commit("On main"), lab.commit(), lab.merge("topic")
    unlike = {
        "ran another command": (first, {"command": ["./app"]}),
        "differed in environment OMP_NUM_THREADS": (
            first,
            {"environment": {"OMP_NUM_THREADS": "2"}},
        ),
        "differed in measurement --sample": (first, {"settings": {"measurement": {"sample": 0}}}),
        "ran in another folder": (first, {"directory": "/ci/checkout/other"}),
        "ran an older build of the same commit": (merge, {"executables": {"app": "old"}}),
        "did not complete": (first, {"status": "failed"}),
        "had uncommitted changes": (f"{first}-dirty", {}),
        "had no commit": (None, {}),
        "ran at no ancestor of HEAD": (unmerged, {}),
        "ran on a parallel branch": (side, {}),
    }
    for commit, about in unlike.values():
        lab.ran(commit, **about)
    lab.ran(first, directory="/ci/checkout")
    for commit in (second, third, merge):
        lab.ran(commit, executables={"app": "new"})
    found = work.json("trial", "history")
    assert [each["commit"] for each in found["commits"]] == [first, second, third, merge]
    left_out = {each["reason"]: each["trials"] for each in found["left_out"]}
    assert left_out == {reason: [str(number)] for number, reason in enumerate(unlike)}
    assert "Left out: 1 trial that did not complete;" in work.ask("trial", "history").stdout
    assert work.json("trial", "history", "0")["command"] == ["./app"]
    assert "trial 6 had uncommitted changes" in work.refuse("trial", "history", "6")
    assert "not an ancestor" in work.refuse("trial", "history", "--since", "abandoned")


def test_real_trials_from_a_subfolder(work):
    work.measure("--baseline")
    checkout, inside = Checkout(work.folder), Workspace(work / "run")
    commits = []
    for subject in ("Begin", "Go on"):
        commits.append(checkout.commit(subject, {"run/job.sh": f"# {subject}\n"}))
        inside.trial("--repeat", "2", "sh", "job.sh")
    found = work.json("trial", "history")
    assert [(each["commit"], len(each["trials"])) for each in found["commits"]] == [
        (commit, 2) for commit in commits
    ]
    assert "Too few runs" in inside.ask("trial", "history").stdout


def test_where_there_is_no_history(work):
    assert "in no git repository" in work.refuse("trial", "history")
    lab = Lab(work)
    commit = lab.commit()
    assert "has no trials" in work.refuse("trial", "history")
    lab.ran(f"{commit}-dirty")
    assert "1 had uncommitted changes" in work.refuse("trial", "history")
    assert "--fail-if-slower" in work.refuse("trial", "history", "--fail-if-slower", "x", status=2)
