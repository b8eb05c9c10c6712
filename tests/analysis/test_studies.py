import html
import random

import pytest
from harness import write_run
from made_up import made_up
from markdown_it import MarkdownIt
from scipy import stats

from taucmd.analysis.comparison import compare
from taucmd.analysis.confidence import difference, runs_needed, t_quantile
from taucmd.analysis.runs import as_run
from taucmd.data.result import Result


def add(work, *runs):
    for number, ranks in enumerate(runs):
        work.ask("trial", "import", write_run(work / f"run-{len(ranks)}-{number}", ranks))


@pytest.mark.parametrize(("freedom", "t"), [(1, 12.706), (2, 4.303), (8, 2.306), (120, 1.980)])
def test_quantiles_are_students(freedom, t):
    assert t_quantile(freedom) == pytest.approx(t, abs=0.002)


def test_the_interval_is_scipys():
    before, after = [10.2, 9.7, 10.9, 10.1], [11.0, 12.5, 10.4, 13.1, 11.7, 12.0]
    ours, theirs = difference(before, after), stats.ttest_ind(after, before, equal_var=False)
    ends = (ours.change - ours.margin, ours.change + ours.margin)
    assert ends == pytest.approx(tuple(theirs.confidence_interval()), abs=0.005)


@pytest.mark.parametrize("distance", [0.3, 1, 2])
def test_the_runs_needed_decide_four_times_in_five(distance):
    def power(runs):
        freedom = 2 * runs - 2
        return stats.nct.sf(stats.t.ppf(0.975, freedom), freedom, distance * (runs / 2) ** 0.5)

    needed = runs_needed([9, 10, 11], [9, 10, 11], distance)
    assert power(0.95 * needed) < 0.8 < power(1.05 * needed)


def test_the_mean_of_repeats(work):
    work.build("mpicc", "stepping.c")
    work.trial("--repeat", "2", "mpirun", "-np", "1", "./app", "steady")
    first, second, mean = (work.show(source) for source in ("0", "1", "0-1"))
    assert mean["elapsed"] == pytest.approx((first["elapsed"] + second["elapsed"]) / 2)
    assert mean.calls("MPI_Barrier") == mean.paths()["main > MPI_Barrier"]["calls"] == 24
    a, b, both = (shown.function("relax") for shown in (first, second, mean))
    assert both["exclusive"] == pytest.approx((a["exclusive"] + b["exclusive"]) / 2)
    assert both["samples"] == a["samples"] + b["samples"]
    assert both["error"] < min(a["error"], b["error"])
    assert work.show("0-1", "--steps", "5-14").calls("MPI_Barrier") == 10
    assert "Name one trial" in work.ask("trial", "show", "0-1", "--view", "steps").stdout

    work.trial("true")
    assert "trials 0 and 2 differ in their command" in work.refuse("trial", "show", "0-2")


def test_markdown_keeps_names_as_text(work):
    name = "operator|(`a`, <b>*c*)"
    add(work, [{name: 1000}], [{name: 3000}])
    text = work.ask("trial", "compare", "0", "1", "--markdown").stdout
    page = MarkdownIt("commonmark").enable("table").render(text)
    assert f"<td><code>{html.escape(name)}</code></td>" in page
    assert "<strong>B is 200.0% slower" in page


def test_git_revisions_stand_for_their_trials(work):
    def commit(text):
        (work / "input").write_text(text)
        work.run("git", "add", "input")
        work.run("git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", text)

    def trials(*revisions):
        found = work.json("trial", "compare", *revisions)
        return [[run["trial"] for run in found[side]] for side in ("before", "after")]

    work.run("git", "init", "-b", "topic/fast")
    work.measure("--baseline")
    commit("first")
    work.trial("echo", "another command")
    work.trial("--repeat", "2", "true")
    commit("second")
    (work / "input").write_text("edited")
    work.trial("true")
    assert "write HEAD-dirty" in work.refuse("trial", "compare", "HEAD~", "HEAD")
    assert trials("topic/fast~", "HEAD-dirty") == [["1", "2"], ["3"]]
    work.trial("echo", "only here")
    assert trials("HEAD~", "HEAD-dirty") == [["1", "2"], ["3"]]
    commit("third")
    work.trial("echo", "only here")
    assert "no command was run at both" in work.refuse("trial", "compare", "HEAD~2", "HEAD")


@pytest.mark.parametrize("sizes", [(5, 5), (1, 6), (4, 9)])
def test_noise_is_called_a_change_one_time_in_twenty(sizes):
    noise = random.Random(1)
    pairs = (([noise.gauss(10, 1) for _ in range(size)] for size in sizes) for _ in range(1000))
    assert 25 <= sum(not difference(*pair).is_noise for pair in pairs) <= 75


def test_a_real_change_is_found_in_its_function_and_fails_the_gate(work):
    add(
        work,
        *(
            [{"solve": solve * 1000, "io": io * 1000}]
            for solve, io in [(100, 50), (101, 45), (99, 55), (150, 55), (151, 46), (149, 52)]
        ),
    )
    found = work.json("trial", "compare", "0-2", "3-5")
    assert (found["verdict"], found["percent"]) == ("slower", pytest.approx(34))
    assert found["interval"][0] < 34 < found["interval"][1]
    assert [(f["name"], f["verdict"]) for f in found["functions"]] == [
        ("solve", "slower"),
        ("io", "no clear change"),
    ]
    assert "34.0% slower" in work.refuse("trial", "compare", "0-2", "3-5", "--fail-if-slower", "10")
    work.ask("trial", "compare", "0-2", "3-5", "--fail-if-slower", "40%")
    assert "faster" in work.ask("trial", "compare", "3,4,5", "0-2", "--fail-if-slower", "0").stdout


def test_noise_passes_the_gate_but_one_run_each_cannot_tell(work):
    add(work, *([{"solve": time * 1000}] for time in (100, 130, 80, 125, 90, 115)))
    gated = work.ask("trial", "compare", "0-2", "3-5", "--fail-if-slower", "2").stdout
    assert "Inconclusive" in gated
    assert "more runs of each would decide" in " ".join(gated.split())
    found = work.json("trial", "compare", "0-2", "3-5")
    assert (found["verdict"], found["decision"]) == ("no clear change", "inconclusive")
    assert work.json("trial", "compare", "0-2", "3-5", "--margin", "60")["decision"] == "same"
    assert (
        "may be noise"
        in work.ask("trial", "compare", "0", "1", "--fail-if-slower", "2", status=1).stdout
    )


def test_scaling_follows_amdahl(work):
    add(work, *([{"parallel": 8e6 / ranks, "serial": 1e6}] * ranks for ranks in (1, 2, 8)))
    [series] = work.json("trial", "scaling")
    assert [p["speedup"] for p in series["points"]] == pytest.approx([1, 1.8, 4.5])
    assert [p["efficiency"] for p in series["points"]] == pytest.approx([1, 0.9, 0.5625])
    assert [(f["name"], f["lost"], f["stops_at"]) for f in series["limiters"]] == [
        ("serial", 0.875, 2)
    ]
    assert work.json("trial", "scaling", "--weak")[0]["points"][2]["efficiency"] == pytest.approx(
        4.5
    )
    assert "serial" in work.ask("trial", "scaling").stdout
    assert "two sizes or more" in work.refuse("trial", "scaling", "0")


def test_a_sweep_with_repeats(work):
    work.measure("--mpi", "F")
    script = "echo {kind} $OMP_NUM_THREADS {unknown}; sleep 0.$((4 / OMP_NUM_THREADS))"
    sweeps = ("--sweep", "OMP_NUM_THREADS=1,2", "--sweep", "kind=a")
    printed = work.tau("trial", "create", "--repeat", "2", *sweeps, "sh", "-c", script).stdout
    assert printed.splitlines() == ["a 1 {unknown}", "a 2 {unknown}"] * 2
    [series] = work.json("trial", "scaling")
    assert (series["over"], series["fixed"]) == ("OMP_NUM_THREADS", {"kind": "a"})
    assert [point["trials"] for point in series["points"]] == [["0", "2"], ["1", "3"]]
    differences = work.json("trial", "compare", "0,2", "1,3")["differences"]
    assert {"name": "environment OMP_NUM_THREADS", "before": "1", "after": "2"} in differences


def test_a_failure_stops_the_repeats_and_is_never_called_faster(work):
    work.ask("select", "baseline")
    work.tau("trial", "create", "sleep", "0.1")
    assert (
        "2 still to run" in work.tau("trial", "create", "--repeat", "3", "false", status=1).stderr
    )
    assert "trial 1 is failed" in work.refuse("trial", "compare", "0", "1")


@pytest.mark.parametrize(("samples", "verdict"), [(10, "no clear change"), (10_000, "slower")])
def test_a_function_of_two_single_runs_must_change_beyond_its_sampling_error(samples, verdict):
    before, after = (
        as_run(Result("0", None, made_up({0: {"a": (time, samples), "b": (1, samples)}})))
        for time in (1, 1.2)
    )
    change = compare([before], [after]).functions[0]
    assert (change.name, change.verdict) == ("a", verdict)
