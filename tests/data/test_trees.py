"""The operations on whole trees and tables, against plain loops."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taucmd.data import paths
from taucmd.data.extremes import extremes_of
from taucmd.data.forest import Forest
from taucmd.data.numbering import numbered
from taucmd.data.rows import Rows
from taucmd.data.trace.weights import Weight
from taucmd.finishing import hashing

SEEDS = st.integers(0, 2**32)


def random_paths(random):
    table = paths.PathTable()
    for _ in range(random.integers(1, 40)):
        table[int(random.integers(-1, len(table))), int(random.integers(3))]
    return table.finish()


def upwards(parents, node):
    return [node, *upwards(parents, parents[node])] if node >= 0 else []


@given(SEEDS)
def test_a_forest(seed):
    tree = random_paths(random := np.random.default_rng(seed))
    forest, count = Forest(tree.parent), len(tree)
    chains = [upwards(tree.parent, node) for node in range(count)]
    values, marked = random.integers(9, size=count) * 1.0, random.random(count) < 0.3
    assert forest.depth.tolist() == [len(chain) - 1 for chain in chains]
    sums = [sum(values[c[0]] for c in chains if node in c) for node in range(count)]
    assert forest.summed_up(values).tolist() == sums
    assert forest.least_from_root(values).tolist() == [values[chain].min() for chain in chains]
    found = [[node for node in chain if marked[node]] for chain in chains]
    assert forest.innermost(marked).tolist() == [
        (f or c[-1:])[0] for f, c in zip(found, chains, strict=True)
    ]
    assert forest.outermost(marked).tolist() == [(f or [-1])[-1] for f in found]
    firsts = [tree.function[chain[0]] not in tree.function[chain[1:]] for chain in chains]
    assert tree.is_first_call.tolist() == firsts
    listing = sorted(range(count), key=lambda n: [(-values[a], a) for a in reversed(chains[n])])
    assert np.argsort(forest.positions(values)).tolist() == listing


@given(SEEDS, st.integers(2, 5))
def test_cut_paths_keep_their_last_frames(seed, depth):
    tree = random_paths(np.random.default_rng(seed))
    cut = paths.cut(tree, depth)
    frames = cut.paths.last_frames()
    numbers = range(len(tree)) if cut.numbers is None else cut.numbers
    assert [frames[number] for number in numbers] == tree.last_frames(depth)
    assert len(set(frames)) == len(frames)


@given(SEEDS)
def test_extremes_do_not_depend_on_where_groups_end(seed):
    random = np.random.default_rng(seed)
    rank_of = np.unique(random.integers(6, size=12), return_inverse=True)[1]
    rank_of.sort()
    values = random.integers(4, size=(12, 5)) * (random.random((12, 5)) < 0.8)
    thread, item = np.nonzero(values + (random.random((12, 5)) < 0.2))
    own = values[thread, item]
    rows = Rows.of(np.column_stack([thread, item, own, own, own, own]))
    ends = [0, *sorted(set(random.integers(1, 12, size=4).tolist())), 12]
    groups = [
        (range(a, b), rows.where((rows.thread >= a) & (rows.thread < b))) for a, b in pairwise(ends)
    ]
    found = extremes_of(groups, rank_of, 5, 1)
    by_rank = np.array([values[rank_of == rank].sum(axis=0) for rank in range(rank_of[-1] + 1)])
    assert found.most[:, 1].tolist() == by_rank.max(axis=0).tolist()
    assert found.least[:, 1].tolist() == by_rank.min(axis=0).tolist()
    assert found.most_at[:, 0].tolist() == by_rank.argmax(axis=0).tolist()
    assert found.least_at[:, 0].tolist() == by_rank.argmin(axis=0).tolist()
    assert found.deviation[:, 1] == pytest.approx(by_rank.std(axis=0), abs=1e-6)


@given(st.lists(st.tuples(*[st.sampled_from([-(2**40), -1, 0, 7, 2**40])] * 3), max_size=30))
def test_rows_are_numbered_in_their_order(rows):
    numbers, firsts = numbered(*np.array(rows, np.int64).reshape(-1, 3).T)
    assert [rows[first] for first in firsts] == sorted(set(rows))
    assert [rows[firsts[number]] for number in numbers] == rows


@given(st.lists(st.integers(0, 20), min_size=1, max_size=60))
def test_hashes_that_share_a_bucket_stay_apart(values):
    chosen = hashing.one_for_each(np.array(values, np.uint64))
    assert [values[row] for row in chosen] == values
    assert len(set(chosen)) == len(set(values))


@given(SEEDS)
def test_a_weights_area(seed):
    random = np.random.default_rng(seed)
    start, end = np.sort(random.integers(50, size=(2, 8)), axis=0)
    weights, bounds = random.random(8), np.sort(random.integers(60, size=9))
    levels = np.array([weights[(start <= t) & (t < end)].sum() for t in range(60)])
    found, areas = Weight(start, end, weights).along(bounds)
    assert found == pytest.approx(levels[bounds])
    assert areas == pytest.approx([levels[a:b].sum() for a, b in pairwise(bounds)])
