"""Pages that are one file each, with their data, style, scripts and Plotly inside."""

from dataclasses import asdict
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import jinja2

from taucmd.analysis.comparison import Comparison
from taucmd.analysis.efficiency import efficiency
from taucmd.analysis.findings import Overhead, findings
from taucmd.analysis.narrowing import NO_RHYTHM
from taucmd.analysis.prediction import Prediction
from taucmd.analysis.scaling import Series
from taucmd.data.profile import Profile
from taucmd.data.result import Result
from taucmd.report import predictions, studies, views
from taucmd.report.page.page_data import MAX_LINES, page_data
from taucmd.report.page.prediction_data import prediction_data
from taucmd.report.query import Query
from taucmd.report.text import overview, resource_notes
from taucmd.report.text.optional_tables import Table
from taucmd.report.views import loops, steps, timeline

_PAGES = Path(__file__).parent
_TIME_BINS, _MOST_STEPS = 100, 10_000


def _render(template: str, data: object, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_PAGES), autoescape=True, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    plotly = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return environment.get_template(template).render(
        data=data,
        plotly=Path(str(plotly)).read_text(encoding="utf-8"),
        asset=lambda name: (_PAGES / name).read_text(encoding="utf-8"),
        **values,
    )


def _optional_tables(profile: Profile, query: Query) -> dict[str, tuple[str, list[Table]]]:
    """By the name of each view that has some, its title and its tables."""
    found = {}
    for name in views.names():
        optional = views.named(name).on_page
        if optional and (tables := optional.tables(profile, query)):
            found[name] = optional.title, tables
    return found


def _loops(profile: Profile) -> dict[str, Any]:
    calibration = profile.code.calibration
    return {
        "loops": loops.document(profile, profile.time_metric or 0)[:MAX_LINES],
        "calibration": calibration and asdict(calibration),
    }


def _over_time(profile: Profile) -> dict[str, Any]:
    found = steps.found_in(profile)
    return {
        "overTime": timeline.document(profile, _TIME_BINS),
        "steps": steps.document(profile, _MOST_STEPS),
        "aboutSteps": steps.sentence(profile, *found) if found else NO_RHYTHM,
    }


def trial_page(
    result: Result, metric: int, overhead: Overhead | None, of_trace: dict[str, Any]
) -> str:
    profile = result.require_profile()
    notes = overview.caveats(result) + ([overview.overhead_sentence(overhead)] if overhead else [])
    return _render(
        "trial.html",
        {
            **page_data(profile),
            **_loops(profile),
            **_over_time(profile),
            "metric": metric,
            **of_trace,
        },
        title=overview.title(result),
        facts=overview.facts(result),
        notes=notes,
        findings=findings(result, overhead),
        efficiency=(found := efficiency(result.whole or profile)) and found.overall,
        crashes=resource_notes.crash_stacks(profile),
        resources=_optional_tables(profile, Query(metric, limit=MAX_LINES)),
        metadata=overview.described(result),
    )


def comparison_page(comparison: Comparison, unit: str, limit: int, title: str = "") -> str:
    data = studies.comparison_json(comparison)
    sides = (("A", comparison.before), ("B", comparison.after))
    return _render(
        "comparison.html",
        {**data, "functions": data["functions"][: limit or None], "unit": unit},
        title=title or studies.verdict_sentence(comparison),
        source_changes=comparison.source_changes,
        facts=" against ".join(studies.side_sentence(*side) for side in sides),
    )


def scaling_page(study: list[Series], limit: int) -> str:
    data = [asdict(series) for series in study]
    for entry, series in zip(data, study, strict=True):
        entry.update(
            title=studies.series_title(series), limiters=entry["limiters"][: limit or None]
        )
    return _render("scaling.html", data, title="Scaling", facts=f"over {study[0].over}")


def prediction_page(study: list[Prediction], limit: int) -> str:
    data = [prediction_data(found, limit) for found in study]
    more = f" {len(study) - 1} more series below." if study[1:] else ""
    return _render(
        "prediction.html",
        data,
        title=predictions.conclusion(study[0]),
        facts=predictions.basis(study[0]) + more,
    )
