"""The page of a search."""

from collections.abc import Iterator

from taucmd.analysis.races import Race
from taucmd.analysis.tuning import Tuning, label
from taucmd.analysis.variants import START
from taucmd.analysis.wording import seconds
from taucmd.report import tuning
from taucmd.report.page import blocks
from taucmd.report.page.blocks import Axis, Block, Chart, Point, Series, Table, Text, heading
from taucmd.report.page.comparison_page import changes
from taucmd.report.tuning import Setup

_SECONDS = Axis("seconds", from_zero=True)


def _how_to_run(found: Tuning, setup: Setup) -> Iterator[Block]:
    yield heading(f"To run {'the start' if found.best == START else 'the best variant'}")
    if setup.build:
        yield Text(f"{tuning.build_sentence(setup.in_place)} It is built by:")
        yield Text(setup.build, "code")
        yield Text("It is run by:")
    yield Text(setup.command, "code")


def _race(race: Race, challenger: str) -> Iterator[Block]:
    standing = race.standing
    rounds = range(1, standing.rounds + 1)
    sides = (("A: the start", standing.a_seconds), (f"B: {challenger}", standing.b_seconds))
    yield heading("The race, on fresh runs")
    yield Chart(
        Axis("round", whole=True), _SECONDS, [Series(n, blocks.points(rounds, t)) for n, t in sides]
    )
    yield from changes(race.comparison, "s")


def _search(found: Tuning) -> Iterator[Block]:
    rows, runs = [], []
    for place, each in enumerate(found.tried, 1):
        values, trials = found.space.values(each.variant), ", ".join(map(str, each.trials))
        rows.append([*values.values(), seconds(each.median), tuning.change(found, each), trials])
        runs += [
            Point(place, time, note=f"{label(values)}: {seconds(time)}") for time in each.seconds
        ]
    yield heading("The search")
    yield Text("A small difference between variants with few runs may be noise.")
    yield Chart(
        Axis("variants, the fastest first", whole=True), _SECONDS, [Series("runs", runs, "dots")]
    )
    count = len(found.space.axes)
    yield Table([*found.space.axes, "median", "change", "trials"], rows, [count, count + 1])


def _passed_over(found: Tuning, setup: Setup) -> Iterator[Block]:
    rows = [
        [
            label(found.space.values(step.variant)),
            "" if step.trial is None else str(step.trial),
            step.detail,
        ]
        for step in found.passed_over
    ]
    yield heading("Variants that did not work")
    yield Text(tuning.passed_over_sentence(found, setup))
    yield Table(["variant", "trial", "what happened"], rows, [1])


def tuning_page(found: Tuning, setup: Setup) -> str:
    parts = list(_how_to_run(found, setup))
    if found.race and found.challenger is not None:
        parts += _race(found.race, label(found.space.values(found.challenger)))
    parts += _search(found)
    if found.passed_over:
        parts += _passed_over(found, setup)
    return blocks.study_page(tuning.conclusion(found), tuning.explanation(found, setup), parts)
