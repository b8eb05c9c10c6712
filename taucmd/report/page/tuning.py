"""The page of a search. It has tables and bars, and needs no script."""

from pathlib import Path

import jinja2

from taucmd.analysis.tuning import Tuning, label
from taucmd.analysis.variants import START
from taucmd.analysis.wording import seconds
from taucmd.report import tuning
from taucmd.report.tuning import Setup


def tuning_page(found: Tuning, setup: Setup) -> str:
    folder = Path(__file__).parent
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder), autoescape=True, trim_blocks=True
    )
    environment.filters["seconds"] = seconds
    return environment.get_template("tuning.html").render(
        style=(folder / "page.css").read_text(encoding="utf-8"),
        found=found,
        setup=setup,
        is_start_best=found.best == START,
        conclusion=tuning.conclusion(found),
        explanation=tuning.explanation(found, setup),
        passed_over=tuning.passed_over_sentence(found, setup),
        in_place=tuning.build_sentence(setup.in_place),
        change=lambda each: tuning.change(found, each),
        label=lambda variant: label(found.space.values(variant)),
    )
