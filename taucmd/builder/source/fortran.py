"""Instrumenting Fortran, as fparser parses it after preprocessing.

A routine's timer starts before its first executable statement. Each RETURN becomes a GOTO to a new
last statement that stops it, which works in a one-line IF and at the end of a labelled DO too.
"""

import itertools
import logging
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from fparser.common.readfortran import FortranStringReader
from fparser.common.sourceinfo import FortranFormat
from fparser.two import Fortran2003 as syntax
from fparser.two.parser import ParserFactory
from fparser.two.utils import BlockBase, FparserException, walk

from taucmd.builder.source.edits import (
    Instrumented,
    Timer,
    UnsupportedError,
    filled_in,
    label_fields,
    loop_name,
    warn_of_line,
    warn_of_lines,
)
from taucmd.builder.source.fortran_text import Form, Text, literal
from taucmd.errors import warn
from taucmd.select_file import SelectFile
from taucmd.select_requests import LineCode, LinesTimer, RoutineCode, Style

Node = Any  # fparser has no annotations

_ROUTINES = (
    syntax.Subroutine_Subprogram,
    syntax.Function_Subprogram,
    syntax.Main_Program,
    syntax.Main_Program0,
)
_LOOPS = (
    syntax.Block_Nonlabel_Do_Construct,
    syntax.Block_Label_Do_Construct,
    syntax.Action_Term_Do_Construct,
    syntax.Outer_Shared_Do_Construct,
)
_PART_OF_CONSTRUCT = re.compile(
    r"(End_\w+|Else\w*|Masked_Elsewhere|If_Then|\w+_Do|Select_\w+|Case|Type_Guard|Associate|Block"
    r"|Critical|\w+_Construct)_Stmt"
)
# A statement function cannot be told from an assignment to an element, and nothing may precede it.
_MAY_DECLARE = re.compile(r"\w+ *\([A-Za-z_][\w, ]*\) *=[^>].*|\w+ *\( *\) *=.*")


def _statements(node: Node) -> Iterator[Node]:
    if isinstance(node, BlockBase):
        for child in node.content:
            yield from _statements(child)
    elif getattr(node, "item", None):
        yield node


def _written(statement: Node) -> str:
    item = statement.item
    return f"{item.label or ''} {f'{item.name}: ' if item.name else ''}{item.line}".strip()


def _returned(statement: Node) -> Node | None:
    action = statement.items[1] if isinstance(statement, syntax.If_Stmt) else statement
    return action if isinstance(action, syntax.Return_Stmt) else None


def _rows(code: str) -> list[str]:
    return [row.strip() for row in code.splitlines() if row.strip()]


def _stops(statement: Node) -> bool:
    action = statement.items[1] if isinstance(statement, syntax.If_Stmt) else statement
    return type(action).__name__ in ("Stop_Stmt", "Error_Stop_Stmt")


def _before_stop(statement: Node, code: list[str]) -> list[str]:
    label = statement.item.label or ""
    if isinstance(statement, syntax.If_Stmt):
        condition, action = statement.items
        return [f"{label} if ({condition}) then".strip(), *code, str(action), "end if"]
    return [f"{label} continue".strip(), *code, statement.item.line]


def _is_part_of_construct(node: Node) -> bool:
    """Such as an ELSE or an END DO, which no timer can start before and stop after."""
    return bool(_PART_OF_CONSTRUCT.fullmatch(type(node).__name__))


class _Routine:
    def __init__(self, node: Node, text: Text, path: str, spans: Counter[Node]) -> None:
        self._text, self._path = text, os.path.abspath(path)
        parts = {type(part): part for part in node.content}
        self._body = parts.get(syntax.Execution_Part)
        self._all = list(_statements(node))
        self._executed = list(_statements(self._body)) if self._body else []
        self._position = {id(statement): index for index, statement in enumerate(self._all)}
        contains = parts.get(syntax.Internal_Subprogram_Part)
        self._closing = next(_statements(contains)) if contains else self._all[-1]
        self._spans = spans  # how many statements of the file have each
        used = {statement.item.label for statement in self._all}
        self._labels = (str(label) for label in range(99999, 0, -1) if label not in used)
        head = self._all[0]
        self.name = (
            "main" if isinstance(node, syntax.Main_Program0) else str(head.get_name()).lower()
        )
        prefix = str(next(iter(walk(head, syntax.Prefix)), "")).upper().split()
        self._is_main = isinstance(node, syntax.Main_Program | syntax.Main_Program0)
        self.is_pure = bool({"PURE", "ELEMENTAL"} & set(prefix)) and "IMPURE" not in prefix

    def _first_line(self, statement: Node) -> int:
        return self._text.line(statement.item.span[0])

    def _last_line(self, statement: Node) -> int:
        return self._text.line(statement.item.span[1])

    def _neighbour(self, statement: Node, step: int) -> Node | None:
        index = self._position[id(statement)] + step
        return self._all[index] if 0 <= index < len(self._all) else None

    def _line_before(self, statement: Node) -> int:
        previous = self._neighbour(statement, -1)
        end = self._text.line_or_zero(previous.item.span[1]) if previous else 0
        return self._text.before_directives(end, self._first_line(statement))

    def _shares_line(self, statement: Node) -> bool:
        return self._spans[statement.item.span] > 1

    def _label(self, name: str, statement: Node, is_phase: bool = False) -> str:
        return literal(label_fields(name, self._path, self._first_line(statement), is_phase))

    def _code(self, requests: list[RoutineCode], *places: str) -> list[str]:
        words = {"FILE": self._path, "ROUTINE": self.name, "BEGIN_COL": 1, "END_COL": 1, "COL": 1}
        first, last = self._first_line(self._all[0]), self._last_line(self._closing)
        words |= {
            "BEGIN_LINE": first,
            "END_LINE": last,
            "LINE": last if "exit" in places else first,
        }
        codes = (each.code for place in places for each in requests if each.place == place)
        return [row for code in codes for row in _rows(filled_in(code, words))]

    def _changes(self, start: list[str], stop: list[str], abort: list[str]) -> dict[int, list[str]]:
        """What takes the place of each statement that changes, by its position."""
        changes: dict[int, list[str]] = {}
        exits: defaultdict[str, str] = defaultdict(self._labels.__next__)  # by alternate return
        for statement in self._executed:
            position = self._position[id(statement)]
            if action := _returned(statement):
                head = re.split(r"(?i)return(?!.*return)", _written(statement))[0]
                changes[position] = [f"{head}goto {exits[str(action.items[0] or '')]}"]
            elif isinstance(statement, syntax.Entry_Stmt):
                past = next(self._labels)
                changes[position] = [
                    f"goto {past}",
                    _written(statement),
                    *start,
                    f"{past} continue",
                ]
            elif abort and _stops(statement):
                changes[position] = _before_stop(statement, abort)
        end = self._all[-1].item
        ending = [f"{end.label} continue"] if end.label else []
        ending += [f"{exits.pop('')} continue"] if "" in exits else []
        ending += [*stop, *["return"] * bool(exits)]
        for value, label in exits.items():
            ending += [f"{label} continue", *stop, f"return {value}"]
        if end.label:
            changes[len(self._all) - 1] = [end.line]
        closing = self._position[id(self._closing)]
        changes[closing] = [*ending, *changes.get(closing, [_written(self._closing)])]
        return changes

    def timer(self, style: Style | None, code: list[RoutineCode]) -> Timer | None:
        """Without a style, the routine gets only the selection file's code."""
        start = self._code(code, "init", "entry") if self._is_main else self._code(code, "entry")
        stop, declared = self._code(code, "exit"), self._code(code, "decl")
        if style:
            label = self._label(self.name, self._all[0], style.is_phase)
            kind = "dynamic_routine" if style.is_dynamic else "routine"
            start.insert(0, f"call tau_enter_{kind}({label})")
            stop.append(f"call tau_leave_{kind}({label})")
        leading = itertools.dropwhile(
            lambda s: not s.item.label and _MAY_DECLARE.fullmatch(s.item.line), self._executed
        )
        first = next(leading, self._closing)
        if not self._executed:
            return None
        changes, edits = self._changes(start, stop, self._code(code, "abort")), []
        position = self._position[id(first)]
        previous = self._neighbour(first, -1)
        if previous and previous.item.span == first.item.span:
            changes[position] = [*declared, *start, *changes.get(position, [_written(first)])]
        else:
            line = self._line_before(first)
            edits.append(self._text.replace(line, line - 1, [*declared, *start], order=-1))
        by_span = defaultdict(list)
        for position, statement in enumerate(self._all):
            by_span[statement.item.span].append(position)
        for span in {self._all[position].item.span for position in changes}:
            if len(by_span[span]) != self._spans[span]:
                raise UnsupportedError("it shares a line with another routine")
            new = [s for p in by_span[span] for s in changes.get(p, [_written(self._all[p])])]
            first_line, last_line = map(self._text.line, span)
            edits.append(self._text.replace(first_line, last_line, new, order=2))
        lines = range(self._first_line(self._all[0]), self._last_line(self._closing) + 1)
        return Timer(self.name, set(lines), edits)

    def loop_timers(self, levels: int, node: Node = None) -> Iterator[Timer]:
        for child in (node or self._body).content if levels and self._body else ():
            if isinstance(child, _LOOPS):
                yield from self._loop_timer(child)
            if isinstance(child, BlockBase):
                yield from self.loop_timers(levels - isinstance(child, _LOOPS), child)

    def _loop_timer(self, loop: Node) -> Iterator[Timer]:
        first, *_, last = _statements(loop)
        if self._shares_line(first) or self._shares_line(last):
            return
        yield self._around(first, last, loop_name(self.name, self._first_line(first)), Style())

    def _around(self, first: Node, last: Node, name: str, style: Style, outer: float = 0) -> Timer:
        """`outer`, up to 1, puts it around the other timers of the same statements."""
        label, before = self._label(name, first, style.is_phase), self._line_before(first)
        following = self._first_line(self._neighbour(last, 1))
        after = self._text.after_directives(self._last_line(last), following)
        kind = "dynamic_lines" if style.is_dynamic else "loop"
        edits = [
            self._text.replace(
                before, before - 1, [f"call tau_enter_{kind}({label})"], 1 - outer / 3
            ),
            self._text.replace(after, after - 1, [f"call tau_leave_{kind}({label})"], outer / 3),
        ]
        return Timer(name, set(range(before, after + 1)), edits)

    def _within(self, first: int, last: int, block: Node) -> Iterator[tuple[Node, Node]]:
        """The outermost statements and constructs on those lines, each with its block."""
        for child in block.content:
            own = list(_statements(child))
            if own and first <= self._first_line(own[0]) and self._last_line(own[-1]) <= last:
                yield child, block
            elif isinstance(child, BlockBase):
                yield from self._within(first, last, child)

    def lines_timer(self, request: LinesTimer) -> Timer | None:
        found = list(self._within(request.first, request.last, self._body)) if self._body else []
        if not found or any(
            block is not found[0][1] or _is_part_of_construct(child) for child, block in found
        ):
            return None
        first, last = next(_statements(found[0][0])), list(_statements(found[-1][0]))[-1]
        if last.item.label and found[-1][1] is not self._body:  # It may be the end of a DO.
            return None
        outer = 1 - 1 / (2 + request.last - request.first)
        return self._around(first, last, request.name, request.style, outer)

    def line_code(self, request: LineCode) -> Timer | None:
        if not any(self._first_line(each) == request.line for each in self._all[1:]):
            return None
        words = {"FILE": self._path, "LINE": request.line, "COL": 1}
        rows = _rows(filled_in(request.code, words))
        edit = self._text.replace(request.line, request.line - 1, rows, order=0.5)
        return Timer(f"the code for line {request.line}", {request.line}, [edit])


def _parse(text: Text, form: Form) -> Node:
    logging.disable()
    reader = FortranStringReader(text.parsed, ignore_comments=True)
    reader.set_format(FortranFormat(not form.fixed, False))
    try:
        return ParserFactory().create(std="f2008")(reader)
    except (FparserException, SystemExit, RecursionError, AssertionError, ValueError) as error:
        place = re.match(r"at line (\d+)", str(error))
        where = f" at line {text.line_or_zero(int(place[1]))}" if place else ""
        raise UnsupportedError(f"our Fortran parser stops{where}") from None


def _of_routine(routine: _Routine, path: str, selection: SelectFile) -> list[Timer | None]:
    name = routine.name
    style = selection.style_of(name, path) if selection.keeps(name, path) else None
    code = selection.code_for(name, path, "fortran")
    own = routine.timer(style, code) if style or code else None
    return [own, *routine.loop_timers(selection.loop_levels(name, path))]


def _requested_by_line(
    routines: list[_Routine], path: str, selection: SelectFile
) -> Iterator[Timer]:
    absolute = os.path.abspath(path)
    for request in selection.for_file(LinesTimer, absolute):
        timers = [timer for routine in routines if (timer := routine.lines_timer(request))]
        if not timers:
            warn_of_lines(path, request)
        yield from timers
    for code in selection.for_file(LineCode, absolute):
        if "fortran" in code.languages:
            if added := next(filter(None, (each.line_code(code) for each in routines)), None):
                yield added
            else:
                warn_of_line(path, code.line)


def instrument(
    source: bytes, preprocessed: bytes | None, path: str, form: Form, selection: SelectFile
) -> Instrumented:
    text = Text(source, preprocessed, path, form)
    tree = _parse(text, form)
    spans = Counter(statement.item.span for statement in _statements(tree))
    routines, timers = [], []
    for node in walk(tree, _ROUTINES):
        routine = _Routine(node, text, path, spans)
        if routine.is_pure:
            continue
        try:
            timers += _of_routine(routine, os.path.abspath(path), selection)
            routines.append(routine)
        except UnsupportedError as error:
            warn(f"{path}: {routine.name} is not timed: {error}.")
    timers += _requested_by_line(routines, path, selection)
    return Instrumented(text.marker(1), source, [timer for timer in timers if timer])
