"""Groups of ranks, from profiles whose groups are known."""

import numpy as np
import pytest
from harness import write_run
from made_up import made_up

from taucmd.analysis.rank_groups import groups_of


def groups(work):
    """Of ranks that each work so long, and wait for the slowest."""
    ranks = {
        rank: {
            "main > work": time,
            "main > MPI_Barrier": max(work) - time + 0.01,
        }
        for rank, time in enumerate(work)
    }
    profile = made_up(ranks)
    return profile, groups_of(profile, 0)


def test_groups_and_outliers_are_told_by_their_work():
    work = np.random.default_rng(1).normal(1, 0.01, 200)
    work[::4] += 0.3
    work[77] += 1
    profile, (largest, slow, edges) = groups(work)
    assert len(largest.members) == 149
    assert (edges.members.tolist(), edges.are_outliers) == (list(range(0, 200, 4)), False)
    assert (slow.members.tolist(), slow.are_outliers) == ([77], True)
    assert profile.functions[slow.trait.function].name == "work"
    assert (slow.trait.mean, slow.trait.usual) == pytest.approx((2, 1), abs=0.03)


def test_noise_and_a_slope_make_no_groups():
    draw = np.random.default_rng(2)
    assert len(groups(np.linspace(1, 2, 64))[1]) == 1
    assert len(groups(draw.normal(1, 0.03, 256))[1]) == 1
    for _ in range(10):
        counts = draw.multinomial(60, [0.5, 0.5], 16).tolist()
        ranks = {r: {"f": (a / 100, a), "g": (b / 100, b)} for r, (a, b) in enumerate(counts)}
        assert len(groups_of(made_up(ranks), 0)) == 1


def test_the_terminal_names_an_outlier(empty):
    run = write_run(empty / "run", [{"work": 3e6 if rank == 5 else 1e6} for rank in range(12)])
    for view in ((), ("--view", "groups")):
        text = " ".join(empty.ask("trial", "show", run, *view).stdout.split())
        assert "Rank 5 is an outlier: work takes 3.00 s there, against 1.00 s" in text
    assert "Ranks 0-4, 6-11 are the largest group" in text
    assert [group["ranks"] for group in empty.show(run)["groups"]][1:] == [[5]]
