"""Loops of real programs whose figures once led to wrong advice, or to none."""

from dataclasses import replace

import pytest

from taucmd.analysis.diagnoses import Setting, diagnosis
from taucmd.data.code import Body, Build, Carried, Loop, Machine, Memory, Work

MACHINE = Machine("AMD EPYC", 512, [], can_ask_for_huge_pages=True)
SETTING = Setting(Build("a.c", "GNU C17 12.2.0", ["-O3"]), MACHINE, 32 << 20, None)


def loop(mix, busy, memory, is_innermost=True, **body):
    body = {"has_branches": False, **body}
    made = Body(mix, 0, 64, mix[Work.FLOAT], True, calls=[], **body)
    return Loop(0, "a.c", 1, 2, 0, None, is_innermost, 0, False, False, made, 300, busy, [], memory)


def test_a_sparse_product_is_not_told_to_vectorize():
    """Its samples are at the addition, though memory sets its pace."""
    product = loop(
        {Work.MEMORY: 2, Work.FLOAT: 2, Work.INTEGER: 2, Work.BRANCH: 1},
        {Work.FLOAT: 0.69, Work.MEMORY: 0.27},
        Memory(footprint=300e6, bytes_a_second=10.8e9),
        carried=Carried.SUM,
        irregular_accesses=1,
    )
    assert diagnosis(product, SETTING) is None
    assert diagnosis(product, replace(SETTING, bandwidth=16e9)).kind == "memory_bound"
    assert diagnosis(product, replace(SETTING, bandwidth=60e9)) is None


@pytest.mark.parametrize(("peak", "is_bound"), [(0.4e9, False), (13e9, True)])
def test_a_blocked_loop_with_an_uneven_pace_is_not_memory_bound(peak, is_bound):
    """Its samples are at loads from the nearest cache, and in time it covers a large array."""
    mix = {Work.INTEGER: 2, Work.FLOAT: 1, Work.MEMORY: 1, Work.BRANCH: 1}
    sweep = loop(mix, {Work.MEMORY: 0.8}, Memory(footprint=200e6, peak_bytes_a_second=peak))
    found = diagnosis(sweep, SETTING)
    assert bool(found and found.kind == "memory_bound") == is_bound


def test_a_force_loop_with_a_cutoff_is_promised_no_vectors():
    force = loop(
        {Work.FLOAT: 34, Work.MEMORY: 20, Work.INTEGER: 16, Work.BRANCH: 6},
        {Work.FLOAT: 0.4, Work.MEMORY: 0.3, Work.BRANCH: 0.2},
        Memory(footprint=4e6),
        carried=Carried.SUM,
        has_branches=True,
        has_conditional_stores=True,
    )
    found = diagnosis(force, SETTING)
    assert (found.flags, found.gain) == (("-march=native", "-ffast-math"), (0, 0.35))


def test_a_scalar_loop_of_roots_and_logarithms_gets_no_advice_about_flags():
    busy = {Work.SHUFFLE: 0.23, Work.ROOT: 0.17, Work.MATH_LIBRARY: 0.15, Work.DIVISION: 0.13}
    mix = {Work.MEMORY: 15, Work.FLOAT: 15, Work.SHUFFLE: 10}
    draws = loop(mix, {**busy, Work.FLOAT: 0.1}, Memory(), has_conditional_stores=True)
    assert diagnosis(draws, SETTING) is None


@pytest.mark.parametrize(("footprint", "is_advised"), [(28e6, True), (5e6, False)])
def test_look_ups_beyond_the_tlb_are_told_of_huge_pages(footprint, is_advised):
    mix = {Work.INTEGER: 52, Work.MEMORY: 22, Work.FLOAT: 19}
    found = diagnosis(loop(mix, {Work.MEMORY: 0.93}, Memory(footprint), False), SETTING)
    assert bool(found and "hugetlb" in found.change) == is_advised
