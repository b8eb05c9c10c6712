"""A comparison as Markdown, for a pull request."""

import re
from collections.abc import Iterable, Sequence

from taucmd.analysis.comparison import Comparison
from taucmd.report import studies


def _code(text: str) -> str:
    """Nothing in a code span is markup, but for the bar that ends a table's cell."""
    text = " ".join(text.split()).replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text or '-'}`"


def _table(headers: Sequence[str], align: str, rows: Iterable[Sequence[str]]) -> str:
    rule = ["---:" if side == "r" else "---" for side in align]
    return "\n".join(f"| {' | '.join(row)} |" for row in (headers, rule, *rows))


def comparison_markdown(comparison: Comparison, unit: str, limit: int) -> str:
    sides = [
        [name, _code(studies.labels_of(runs)), str(len(runs)), _code(studies.command_of(runs))]
        for name, runs in (("A", comparison.before), ("B", comparison.after))
    ]
    sections = [
        f"**{studies.verdict_sentence(comparison)}**",
        _table(["", "trials", "runs", "command"], "llrl", sides),
    ]
    if comparison.note:
        sections.append(_code(comparison.note))
    if shown := comparison.functions[: limit or None]:
        headers = ["function", *studies.function_headers(unit)]
        rows = ([_code(each.name), *studies.function_cells(each)] for each in shown)
        sections.append(_table(headers, "lrrrrl", rows))
    if comparison.differences:
        rows = ([*map(_code, each)] for each in comparison.differences)
        sections.append(_table(["what differed", "A", "B"], "lll", rows))
    return "\n\n".join(sections)
