"""The hot parts of the source, with the time of each line."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from taucmd.analysis import loops, source
from taucmd.data.profile import Profile
from taucmd.report.query import Query
from taucmd.report.text import figures, tables
from taucmd.report.view import VALUES, View
from taucmd.report.views import loops as loops_view

_AROUND = 2  # lines
_NONE = (
    "This profile has no source text. It needs a program built with -g whose files are there and "
    "unchanged, and: tau measurement edit --sample --keep-source"
)


def _loop_notes(profile: Profile, query: Query) -> dict[tuple[str, int], str]:
    notes: dict[tuple[str, int], str] = {}
    for hot in loops.hot_loops(profile, query.metric):
        loop, bits = hot.loop, loops_view.width(hot.loop)
        kind = f"vector loop of {bits} bits" if loop.body.vector_bits else "scalar loop"
        said = f'; the compiler says "{loop.remark}"' if loop.remark else ""
        if loop.is_innermost and bits != "-":
            notes.setdefault((loop.file, loop.line), kind + said)
    return notes


def _listing(
    lines: list[str], shown: set[int], cells: Callable[[int], str], notes: dict[int, str]
) -> Iterator[str]:
    last = 0
    for line in sorted(each for each in shown if 0 < each <= len(lines)):
        if last and line > last + 1:
            yield ""
        code = tables.printable(lines[line - 1].expandtabs(4))
        row = f"{cells(line)} {line:>5}  {code}".rstrip()
        yield row if len(row) <= tables.width() else f"{row[: tables.width() - 2]}.."
        if line in notes:
            yield tables.paragraph(notes[line], " " * (len(cells(line)) + 8) + "^ ")
        last = line


def text(profile: Profile, query: Query) -> str:
    texts = profile.read_sources()
    values: dict[tuple[str, int], float] = defaultdict(float)
    chosen = set()
    for at in source.hot_lines(profile, query.metric, query.statistic):
        if at.file in texts and at.line:
            values[at.file, at.line] += at.value
            if query.matches(at.file) or query.matches_function(profile.functions[at.function]):
                chosen.add((at.file, at.line))
    if not values:
        return tables.paragraph(_NONE)
    whole, notes = figures.whole(profile, query), _loop_notes(profile, query)
    unit, number = figures.formatter(profile, query, whole)
    hottest = sorted(chosen, key=lambda place: (-values[place], place))[query.rows]
    sections = []
    for file in dict.fromkeys(file for file, _ in hottest):
        hot = [line for each, line in hottest if each == file]
        shown = {line + step for line in hot for step in range(-_AROUND, _AROUND + 1)}
        shown |= {
            loop.line
            for loop in profile.code.loops
            if loop.file == file and any(loop.line <= line <= loop.last_line for line in hot)
        }

        def cells(line: int, file: str = file) -> str:
            value = values.get((file, line))
            return f"{100 * value / whole:5.1f} {number(value):>8}" if value else " " * 14

        own_notes = {line: note for (each, line), note in notes.items() if each == file}
        heading = [tables.bold(tables.printable(file)), f"{'%':>5} {'self' + unit:>8}  line"]
        lines = _listing(texts[file].split("\n"), shown, cells, own_notes)
        sections.append("\n".join([*heading, *lines]))
    shown_text = "\n\n".join(sections) or "No hot line matches the filter."
    return shown_text + tables.rest_note(len(chosen) - len(hottest), "hot lines: ")


VIEW = View.of_profile(text, VALUES)
