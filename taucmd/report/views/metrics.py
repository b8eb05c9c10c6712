"""All metrics of each function, side by side."""

from collections.abc import Iterator

from taucmd.analysis import ratios, summary
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import figures
from taucmd.report.text.optional_tables import OptionalTables, Table
from taucmd.report.view import VALUES, View
from taucmd.report.views.flat import function_order


def _tables(profile: Profile, query: Query) -> Iterator[Table]:
    if len(profile.metrics) < 2:
        return
    values = [summary.functions(profile, metric) for metric in range(len(profile.metrics))]
    columns = dict(
        zip(profile.metrics, (v.exclusive.of(query.statistic) for v in values), strict=True)
    )
    derived = ratios.derived(profile)
    rows = [
        [
            *(figures.with_unit(metric, column[f]) for metric, column in columns.items()),
            *(f"{column[f]:.3g}" for column in derived.values()),
            profile.functions[f].name,
        ]
        for f in function_order(profile, values[query.metric], query)
    ]
    yield Table([*(metric.name for metric in columns), *derived, "function"], rows)


VIEW = View.of_tables(OptionalTables("Metrics", _tables, ("--metrics TIME CPU_TIME",)), VALUES)
