"""The search of a bisect, on simulated machines and on real graphs of commits."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from repositories import Checkout

from taucmd.analysis.bisection import Duel, Findings
from taucmd.data.commits import Commit
from taucmd.runner.repository import Repository
from taucmd.studies.commit_search import OutOfTimeError, Search, UnusableError

COMMITS = [Commit(str(number)) for number in range(31)]


class Line:
    def between(self, earlier, later):
        return COMMITS[int(earlier.id) : int(later.id) + 1]

    def merged_by(self, merge, parent):
        return []


class Machine:
    """It grows slower and wanders, and one run in twenty is an outlier."""

    def __init__(self, seconds_of, noise=0.0, seed=0):
        self.seconds_of, self.noise, self.random = seconds_of, noise, np.random.default_rng(seed)
        self.runs, self.load = 0, 0.0

    def run_round(self, commits):
        times, random = {}, self.random
        for at in random.permutation(len(commits)):
            self.runs += 1
            self.load += random.normal(0.001, self.noise / 4)
            outlier = random.exponential(0.3) if self.noise and random.random() < 0.05 else 0
            factor = np.exp(self.load + random.normal(0, self.noise)) * (1 + outlier)
            times[at] = self.seconds_of(commits[at]) * factor
        return [times[at] for at in range(len(commits))]


def search(machine, good=COMMITS[0], bad=COMMITS[-1], lines=None):
    found = Findings(Duel(good, bad, 0.02), 30)
    Search(found, lines or Line(), machine.run_round, lambda event: None).run()
    return found


def slow_from(number, ratio=1.05, broken=()):
    def seconds_of(commit):
        if int(commit.id) in broken:
            raise UnusableError(commit, "does not build")
        return ratio if int(commit.id) >= number else 1

    return seconds_of


@pytest.mark.parametrize(("noise", "least_found"), [(0.01, 60), (0.02, 57), (0.05, 55), (0.08, 35)])
def test_five_percent_among_thirty_commits(noise, least_found):
    outcomes, runs = Counter(), []
    for seed in range(60):
        planted = 1 + seed % 30
        found = search(machine := Machine(slow_from(planted), noise, seed))
        outcomes[found.culprit and found.culprit == COMMITS[planted]] += 1
        runs.append(machine.runs)
    print(f"{outcomes[True]} right and {outcomes[False]} wrong of 60; {np.median(runs)} runs")
    assert outcomes[True] >= least_found
    assert outcomes[False] == 0


def test_no_commit_is_blamed_for_noise_or_for_a_drift():
    flat = Counter(search(Machine(lambda commit: 1, 0.02, seed)).verdict for seed in range(30))
    assert flat["not slower"] >= 27 and not flat["found"]
    for seed in range(8):
        drift = Machine(lambda commit: 1.005 ** int(commit.id), 0.01, seed)
        assert search(drift).verdict == "unconfirmed"


def test_a_commit_with_a_small_part_of_the_slowdown_is_not_the_culprit():
    found = search(Machine(lambda commit: 1.025 ** (int(commit.id) // 7)))
    assert (found.verdict, found.culprit, found.last.judgement) == ("unconfirmed", None, "slower")
    assert search(Machine(slow_from(7, 1.025))).culprit == COMMITS[7]


def test_a_wrong_turn_is_taken_back():
    machine, lies = Machine(slow_from(20)), iter([1.05] * 3)
    honest = machine.seconds_of
    machine.seconds_of = lambda commit: next(lies, 1) if commit.id == "15" else honest(commit)
    assert search(machine).culprit == COMMITS[20]


def test_broken_commits_are_passed_or_give_a_range():
    found = search(Machine(slow_from(22, broken=range(10, 20))))
    assert found.culprit == COMMITS[22] and 1 <= len(found.skipped) <= 5
    found = search(Machine(slow_from(15, broken=(14, 15, 16))))
    assert (found.verdict, found.culprit, found.suspects) == ("range", None, COMMITS[14:18])


def test_the_repair_of_a_commit_that_gave_up_early_is_not_blamed():
    honest = slow_from(5)
    found = search(Machine(lambda commit: 0.1 if commit.id == "15" else honest(commit)))
    assert (found.culprit, [*found.skipped]) == (COMMITS[5], [COMMITS[15]])


def test_a_second_slowdown_is_pointed_to():
    first, second = slow_from(7, 1.1), slow_from(22, 1.08)
    found = search(Machine(lambda commit: first(commit) * second(commit)))
    assert (found.culprit, found.rest) == (COMMITS[7], (COMMITS[7], COMMITS[30]))


def test_a_search_that_is_cut_short_blames_nobody():
    def seconds_of(commit):
        if machine.runs > 45:
            raise OutOfTimeError
        return slow_from(9)(commit)

    machine, found = Machine(seconds_of), Findings(Duel(COMMITS[0], COMMITS[-1], 0.02), 30)
    with pytest.raises(OutOfTimeError):
        Search(found, Line(), machine.run_round, lambda event: None).run()
    assert (found.verdict, found.culprit) == ("unfinished", None)
    assert COMMITS[9] in found.suspects and len(found.suspects) < 10


def search_in(checkout, good, seconds_for):
    """`seconds_for` is given the names of a commit's files."""
    repository, known = Repository(checkout.folder, Path()), {}

    def seconds_of(commit):
        if commit not in known:
            known[commit] = seconds_for(checkout.git("ls-tree", "--name-only", commit.id).split())
        return known[commit]

    ends = repository.commit(good), repository.commit("HEAD")
    return search(Machine(seconds_of), *ends, repository)


@pytest.fixture
def merged(tmp_path):
    """Each commit adds a file. The branch began before `tuned`, and was merged after `main`."""
    checkout, ids = Checkout(tmp_path), {}

    def add(*names):
        ids.update({name: checkout.commit(name, {name: ""}) for name in names})

    add("root")
    checkout.git("branch", "topic")
    add("tuned", "good", "main")
    checkout.git("checkout", "-q", "topic")
    add("first", "second", "third")
    checkout.git("checkout", "-q", "main")
    ids["merge"] = checkout.merge("topic")
    add("last")
    return checkout, ids


def test_a_culprit_on_a_branch_that_lacks_a_gain_of_the_main_line(merged):
    checkout, ids = merged
    found = search_in(checkout, ids["good"], lambda f: 3 - ("tuned" in f) + ("second" in f) / 2)
    assert (found.culprit.id, found.last.earlier.id) == (ids["second"], ids["first"])
    assert [merge.id for merge in found.merges] == [ids["merge"]]


def test_a_merge_of_two_changes_that_are_slow_only_together(merged):
    checkout, ids = merged
    found = search_in(checkout, ids["good"], lambda files: 1 + ({"main", "first"} <= set(files)))
    assert (found.culprit.id, found.branch) == (ids["merge"], "not slower")


def test_good_may_be_on_the_merged_branch(merged):
    checkout, ids = merged
    assert search_in(checkout, ids["first"], lambda f: 1 + ("main" in f)).culprit.id == ids["main"]
