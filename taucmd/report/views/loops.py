"""The hot loops: their time, their instructions, and their place on the roofline."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from taucmd.analysis import loops
from taucmd.analysis.findings.evidence import file_and_line
from taucmd.analysis.findings.loops import diagnosed
from taucmd.analysis.loops import HotLoop, RooflinePoint
from taucmd.analysis.short_names import display_names, short_name
from taucmd.analysis.wording import size
from taucmd.data.code import Loop, Work
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import figures, tables
from taucmd.report.view import VALUES, View

_DETAILED, _DETAILED_SAMPLES = 5, 10
_NAMED_CALLS = 3
_LABEL_ROOM = 52  # for a file, a line and a function
_WORDS = {
    Work.FLOAT: "floating point",
    Work.INTEGER_DIVISION: "integer division",
    Work.SHUFFLE: "moves",
    Work.MATH_LIBRARY: "math library",
}
_NONE = (
    "No hot loops were found. They need a run of a compiled program that is long enough for "
    "samples, and: tau measurement edit --sample --loop-analysis"
)


def place(loop: Loop) -> str:
    if not loop.line:
        return f"+{loop.offset:#x}"
    return file_and_line(loop.file, loop.line)


def width(loop: Loop) -> str:
    return str(loop.body.vector_bits or ("scalar" if loop.body.element_bits else "-"))


def _title(loop: Loop, function: str) -> str:
    last = f"-{loop.last_line}" if loop.last_line > loop.line else ""
    start = f"{place(loop)}{last} in " if loop.line else f"The loop at {place(loop)} in "
    return tables.paragraph(start + short_name(function, _LABEL_ROOM))


def _facts(profile: Profile, hot: HotLoop) -> Iterator[str]:
    loop, memory = hot.loop, hot.loop.memory
    mix = ", ".join(
        f"{count} {_WORDS.get(work, work.value)}" for work, count in loop.body.mix.items()
    )
    yield f"Instructions{'' if loop.is_innermost else ' outside its inner loops'}: {mix}."
    busy = (f"{s:.0%} {_WORDS.get(work, work.value)}" for work, s in loop.busy.items() if s >= 0.05)
    if memory.has_many_faults:
        yield f"Page faults take about {memory.faulting_share:.0%} of its time."
    else:
        yield f"Samples: {', '.join(busy)}."
    if memory.footprint:
        stride = f", with a stride of {size(memory.stride)}" if memory.stride else ""
        yield f"Memory: an estimated {size(memory.footprint)}{stride}."
    if calls := [name for name in loop.body.calls if name]:
        named = ", ".join(short_name(name, _LABEL_ROOM) for name in calls[:_NAMED_CALLS])
        yield f"Calls: {named}{' and others' if calls[_NAMED_CALLS:] else ''}."
    if loop.has_vector_twin:
        yield "It also has a vector version, which is skipped if its arrays overlap or are short."
    if loop.build is not None:
        build = profile.code.builds[loop.build]
        flags = "flags not recorded" if build.flags is None else " ".join(build.flags)
        yield f"Built by {build.compiler}: {flags}."
    if loop.remark:
        yield f'The compiler says "{loop.remark}".'


def _roofline_row(point: RooflinePoint) -> list[str]:
    mark = "" if point.is_counted else "~"
    roof = point.level.name if point.level and point.is_limited_by_level else "arithmetic"
    return [
        f"{point.intensity:.2f}",
        f"{mark}{point.flops / 1e9:.1f}" if point.flops else "-",
        f"{point.limit / 1e9:.1f}" if point.limit else "-",
        roof if point.limit else "-",
    ]


def _roofline(profile: Profile, shown: list[HotLoop], names: list[str]) -> Iterator[str]:
    points = [(hot, point) for hot in shown if (point := loops.roofline_point(profile, hot))]
    if not points:
        return
    headers = ["flop/byte", "Gflop/s", "limit", "set by", "loop"]
    labels = [(f"{place(hot.loop)} in ", names[hot.loop.function]) for hot, _ in points]
    rows = [_roofline_row(point) for _, point in points]
    table = tables.named_table(headers, rows, labels, fair_name=_LABEL_ROOM)
    legend = "Bytes are estimated from the machine code, and a rate with ~ from snapshots."
    if not profile.code.calibration:
        legend += " For the limits, run this on such a processor: tau target calibrate"
    yield f"Roofline, for one thread:\n{table}\n{tables.paragraph(legend)}"


def text(profile: Profile, query: Query) -> str:
    notes = [tables.paragraph(note, "Note: ") for note in profile.code.notes]
    if not (found := loops.hot_loops(profile, query.metric, query.statistic)):
        return "\n".join(notes or [tables.paragraph(_NONE)])
    found = [
        hot
        for hot in found
        if query.matches(hot.loop.file)
        or query.matches_function(profile.functions[hot.loop.function])
    ]
    whole = figures.whole(profile, query)
    unit, number = figures.formatter(profile, query, whole)
    shown, names = list(diagnosed(profile, found[query.rows])), display_names(profile.functions)
    rows = [
        [f"{100 * hot.value / whole:.1f}", number(hot.value), str(hot.depth), width(hot.loop)]
        for hot, _ in shown
    ]
    headers = ["%", f"self{unit}", "depth", "bits", "loop"]
    figures.add_errors(headers, rows, [hot.error for hot, _ in shown], number)
    labels = [(f"{place(hot.loop)} in ", names[hot.loop.function]) for hot, _ in shown]
    hidden = len(found) - len(rows)
    sections = [tables.named_table(headers, rows, labels, hidden, ["depth"], _LABEL_ROOM)]
    known = [(hot, each) for hot, each in shown if hot.loop.samples >= _DETAILED_SAMPLES]
    for hot, diagnosis in known[:_DETAILED]:
        facts = list(_facts(profile, hot))
        facts += [f"Diagnosis: {diagnosis.kind}; it {diagnosis.says}."] if diagnosis else []
        title = _title(hot.loop, names[hot.loop.function])
        sections.append(
            "\n".join([tables.bold(title), *(tables.paragraph(f, "  ") for f in facts)])
        )
    sections += _roofline(profile, [hot for hot, _ in known], names)
    return "\n\n".join([*sections, *notes])


def entries(profile: Profile, hot_loops: list[HotLoop]) -> list[dict[str, Any]]:
    found = []
    for hot, diagnosis in diagnosed(profile, hot_loops):
        loop, point = hot.loop, loops.roofline_point(profile, hot)
        found.append(
            {
                "function": profile.functions[loop.function].name,
                "file": loop.file,
                "line": loop.line,
                "last_line": loop.last_line,
                "offset": loop.offset,
                "depth": hot.depth,
                "innermost": loop.is_innermost,
                "exclusive": hot.value,
                "error": hot.error,
                "samples": hot.samples,
                "vector_bits": loop.body.vector_bits,
                "element_bits": loop.body.element_bits,
                "flops": loop.body.flops,
                "carried": loop.body.carried.value,
                "mix": {work.value: count for work, count in loop.body.mix.items()},
                "busy": {work.value: share for work, share in loop.busy.items()},
                **asdict(loop.memory),
                "build": None if loop.build is None else asdict(profile.code.builds[loop.build]),
                "remark": loop.remark or None,
                "diagnosis": diagnosis and diagnosis.kind,
                "roofline": point and asdict(point),
            }
        )
    return found


def document(profile: Profile, metric: int) -> list[dict[str, Any]]:
    return entries(profile, loops.hot_loops(profile, metric, "total"))


VIEW = View.of_profile(text, VALUES)
