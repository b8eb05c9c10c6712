"""From trials to what `scaling --predict` says."""

import json
from dataclasses import replace

import pytest
from harness import write_run
from made_up import made_up

from taucmd.analysis.narrowing import Narrowing
from taucmd.analysis.prediction import LAUNCH, WHOLE_RUN, predict
from taucmd.analysis.sweep_commands import sweep_command
from taucmd.analysis.wall_time import wall_time
from taucmd.data.functions import Role
from taucmd.data.metadata import HOST_CPUS, RUNNING, WAITING_FOR_CORE
from taucmd.data.record import TrialRecord
from taucmd.data.result import Result
from taucmd.errors import TauError
from taucmd.report.predictions import prediction_json, prediction_text
from taucmd.runner.project import Project

ROLES = {
    "[off CPU]": Role.OFF_CPU,
    "[waiting for a core]": Role.CORE_WAIT,
    "OpenMP idle": Role.OPENMP_IDLE,
    "region": Role.OPENMP_PARALLEL,
}


def trial(n, threads, launch=0.0, metadata=None, label=None, sweep=None, command=None):
    profile = made_up(threads, metadata=metadata)
    functions = [f._replace(role=ROLES.get(f.name, f.role)) for f in profile.functions]
    record = TrialRecord(
        command=command or ["./app", f"--size={n}", "-i", "8"],
        elapsed=launch + max(sum(times.values()) for times in threads.values()),
        sweep={"n": str(n), **(sweep or {})},
        settings={"measurement": {}},
    )
    result = Result(label or f"t{n}", record, replace(profile, functions=functions))
    return wall_time(result, Narrowing())


def parts(wall):
    return {function.name: seconds for function, seconds in wall.functions.items()}


def growing(sizes=(8, 16, 32, 64), **options):
    """At 256, pairs takes 16 s and stream 8 s."""
    return [trial(n, {0: {"stream": n / 32, "pairs": (n / 64) ** 2}}, 1, **options) for n in sizes]


def said(found):
    return " ".join(prediction_text(found, 5).split())


def test_the_function_that_will_dominate_is_not_todays():
    [found] = predict(growing((4, 8, 16, 32, 64)), "n", 256, False)
    figures = prediction_json(found)["prediction"]
    assert {f["name"]: f["seconds"] for f in figures["functions"]} == pytest.approx(
        {"pairs": 16, "stream": 8, LAUNCH: 1}, rel=0.03
    )
    assert figures["seconds"] == pytest.approx(sum(f["seconds"] for f in figures["functions"]))
    assert figures["low"] < 25 < figures["high"]
    assert (figures["dominant"], figures["efficiency"]) == ("pairs", None)
    assert "pairs will dominate, with 64% of the time. It had 25% at n=64." in said(found)
    lines = prediction_text(found, 5).splitlines()
    assert lines[-1] == "Next, to check it: tau trial create --sweep n=256 ./app --size={n} -i 8"
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80


def test_no_function_is_named_from_a_near_tie():
    walls = [trial(n, {0: {"a": n, "b": 1.001 * n}}) for n in (1, 2, 3, 4)]
    [found] = predict(walls, "n", 16, False)
    assert found.forecast.dominant is None
    assert "cannot tell which function" in said(found)


def test_threads_are_not_added_up():
    region = {"region": 0, "region > loop": 2}
    main, worker = {"serial": 1, "[off CPU]": 1, **region}, {"OpenMP idle": 2, **region}
    team = trial(4, {(0, 0): main, (0, 1): worker, (0, 2): worker, (0, 3): worker}, launch=0.5)
    assert parts(team) == {"serial": 1, "[off CPU]": 1, "loop": 2}
    assert (team.outside, team.threads) == (0.5, 4)

    joining, busy, idle = {"setup": 1, "[off CPU]": 3}, {"work": 2}, {"[off CPU]": 3}
    pool = trial(2, {(0, 0): joining, (0, 1): {"work": 3}, (0, 2): busy, (0, 3): idle})
    assert parts(pool) == pytest.approx({"setup": 1, "work": 3})

    ranks = trial(2, {0: {"work": 4}, 1: {"work": 2, "MPI_Wait": 2}})
    assert parts(ranks) == {"work": 3, "MPI_Wait": 1}


def test_a_lone_threads_wait_for_a_core_is_taken_out():
    def waiting(n, wait):
        times = {"work": n, "[waiting for a core]": wait}
        return trial(n, {0: times}, metadata={RUNNING: str(n), WAITING_FOR_CORE: str(wait)})

    [found] = predict([waiting(*each) for each in ((1, 0), (2, 2), (3, 0), (4, 3))], "n", 16, False)
    assert found.forecast.estimate.seconds == pytest.approx(16, rel=0.02)
    assert "leave out the wait for a core, which was up to 50%" in said(found)


def on_ranks(n, cpus):
    wait = 0 if n <= cpus else 8 / cpus - 8 / n
    known = {RUNNING: str(8 / n), WAITING_FOR_CORE: str(wait), HOST_CPUS: str(cpus)}
    times = {"work": 8 / n, "[waiting for a core]": wait}
    return trial(n, dict.fromkeys(range(n), times), metadata=known)


def test_trials_whose_ranks_shared_cores_are_left_out():
    [found] = predict([on_ranks(n, 8) for n in (1, 2, 4, 8, 16)], "n", 32, False)
    assert found.forecast.estimate.seconds == pytest.approx(0.25, rel=0.03)
    assert found.efficiency == pytest.approx(1, rel=0.03)
    assert "Left out, as cores were shared: trial t16." in said(found)
    assert "This takes 32 cores, and the trials had 1 host with 8 CPUs." in said(found)

    [found] = predict([on_ranks(n, 2) for n in (1, 2, 4, 8, 16)], "n", 32, False)
    assert (found.forecast, found.problem.kind) == (None, "too_few")
    assert "With a free core for each rank and thread, run: tau trial create" in said(found)


def test_a_size_that_was_run_is_kept_from_the_models():
    odd = trial(256, {0: {"pairs": 500}})
    [found] = predict([*growing(), odd, odd], "n", 256, False)
    assert found.forecast.estimate.seconds == pytest.approx(25, rel=0.05)
    assert "n=256 was run, and took 500 s. That is outside the interval" in said(found)

    [found] = predict(growing(), "n", 48, False)
    assert found.forecast.estimate.seconds == pytest.approx(3.06, rel=0.03)
    assert "n=48 lies between sizes that were run." in said(found)


def test_repeats_that_differ_widen_the_interval():
    def width(factors):
        walls = [
            trial(n, {0: {"work": n * factor}}, label=f"{n}.{index}")
            for n in (1, 2, 4, 8)
            for index, factor in enumerate(factors)
        ]
        estimate = predict(walls, "n", 16, False)[0].forecast.estimate
        return estimate.high / estimate.low

    assert width((0.8, 1, 1.2)) > 1.5 * width((1, 1, 1))


def test_each_value_of_another_sweep_gets_its_own_answer():
    few = [trial(n, {0: {"work": n}}, label=f"b{n}", sweep={"kind": "b"}) for n in (8, 16)]
    a, b = predict([*growing(sweep={"kind": "a"}), *few], "n", 256, False)
    assert said(a).startswith("At n=256, kind=a, a run should take about 2")
    assert said(b).startswith("No prediction for n=256, kind=b: too few sizes.")
    assert "--repeat 3 --sweep n=8,16,32,64,128 --sweep kind=b ./app --size={n}" in b.next


def test_baselines_give_the_whole_run_alone():
    def baseline(n):
        record = TrialRecord(["./app"], elapsed=2.0 * n, sweep={"n": str(n)})
        return wall_time(Result(f"b{n}", record, None), Narrowing())

    [found] = predict([baseline(n) for n in (1, 2, 3, 4)], "n", 16, False)
    [only] = found.forecast.functions
    assert (only.name, only.estimate.seconds) == (WHOLE_RUN, pytest.approx(32, rel=0.02))
    assert "dominate" not in said(found)


def test_many_small_functions_still_add_up():
    walls = [trial(n, {0: {f"f{i}": n / 150 for i in range(150)}}) for n in (1, 2, 3, 4)]
    [found] = predict(walls, "n", 16, False)
    assert found.forecast.estimate.seconds == pytest.approx(16, rel=0.02)
    assert found.forecast.dominant is None


def test_trials_that_are_not_one_study_are_refused():
    with pytest.raises(TauError, match="trial tbig has n=big, and a model needs a number"):
        predict([*growing(), trial("big", {0: {"work": 1}})], "n", 256, False)
    other = trial(8, {0: {"work": 1}}, label="x", command=["./other"])
    with pytest.raises(TauError, match="trials t8, x both have n=8, but their commands"):
        predict([*growing(), other], "n", 256, False)


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["./a1", "-n", "{}", "-i", "1"], "./a1 -n {n} -i 1"),
        (["./a", "{}x{}x10"], "./a {n}x{n}x10"),
        (["sh", "-c", "./a $n > out"], "sh -c './a $n > out'"),
        (["./a", "{twice}"], "COMMAND"),
    ],
)
def test_the_next_command_has_the_size_where_the_trials_had_it(words, expected):
    commands = {n: [word.format(n, n, twice=2 * n) for word in words] for n in (1, 2)}
    runs = [trial(n, {0: {"f": 1}}, command=command).run for n, command in commands.items()]
    assert sweep_command(runs, "n", {}, [2e6]) == f"tau trial create --sweep n=2000000 {expected}"


def test_the_command_line(work):
    for ranks in (1, 2, 4, 8):
        times = {"parallel": 16e6 / ranks, "serial": 1e6}
        work.ask("trial", "import", write_run(work / "run", [times] * ranks))
    asked = ("trial", "scaling", "--predict", "ranks=32")
    [series] = work.json(*asked)
    found = series.pop("prediction")
    assert [series] == work.json("trial", "scaling")
    assert (found["dominant"], found["problem"]) == ("serial", None)
    assert (found["seconds"], found["efficiency"]) == pytest.approx((1.5, 17 / 48), rel=0.03)
    weak = work.ask(*asked, "--weak", "--limit", "1").stdout
    assert "As weak scaling from ranks=1, its efficiency is 11." in weak
    assert "parallel" not in weak

    refused = work.ask(*asked, "0-2", status=1)
    assert refused.stdout == ""
    assert "too few sizes" in refused.stderr
    assert "Run: tau trial create --repeat 3 --sweep ranks=1,2,4,8,16 COMMAND" in refused.stderr
    [series] = json.loads(work.ask(*asked, "0-2", "--json", status=1).stdout)
    assert series["prediction"]["seconds"] is None
    assert series["prediction"]["problem"]["kind"] == "too_few"

    for wrong in ("ranks", "=3", "ranks=many", "ranks=0", "ranks=nan", "ranks=inf", "ranks=2.5"):
        assert "--predict" in work.refuse(*asked[:3], wrong, status=2)
    assert "Did you mean 'ranks'?" in work.refuse(*asked[:3], "rank=32")
    assert "Leave out --over" in work.refuse(*asked, "--over", "n", status=2)


def test_the_run_that_checks_a_prediction_is_set_beside_it(work):
    project = Project.open(str(work.folder))
    for n, batch in ((8, "a"), (16, "a"), (32, "a"), (64, "a"), (256, "b")):
        record = TrialRecord(
            command=["./app", str(n)], elapsed=n / 8, sweep={"n": str(n)}, batch=batch
        )
        project.adopt(Result("", record, made_up({0: {"stream": n / 8}})), None)
    [series] = work.json("trial", "scaling", "--predict", "n=256")
    assert series["prediction"]["measured"]["trials"] == ["4"]
    assert series["prediction"]["seconds"] == pytest.approx(32, rel=0.05)
