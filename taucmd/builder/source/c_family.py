"""Instrumenting C and C++, as tree-sitter parses them before preprocessing.

A routine gets a variable whose cleanup stops its timer, on the line of its opening brace. So no way
out is missed, and no line moves.
"""

import os
import re
from collections.abc import Iterator

import tree_sitter_c
import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from taucmd.builder.source import c_code
from taucmd.builder.source.c_syntax import (
    before_pragmas,
    function_declarator,
    name_declared_by,
    text_of,
)
from taucmd.builder.source.edits import (
    Edit,
    Instrumented,
    Timer,
    UnsupportedError,
    c_string,
    label_fields,
    loop_name,
    warn_of_line,
    warn_of_lines,
)
from taucmd.select_file import SelectFile
from taucmd.select_requests import LineCode, LinesTimer, RoutineCode, Style

_PROLOGUE = b"""\
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((visibility("default"), nothrow))
char Tau_enter_scope(const char *, void *, void *, void *);
__attribute__((visibility("default"), nothrow)) void Tau_leave_scope(char *);
__attribute__((visibility("default"), nothrow)) int Tau_landed(int, char *);
__attribute__((visibility("default"), nothrow)) const char *Tau_next_label(const char *);
#ifdef __cplusplus
}
#endif
#define TAU_TIME(guard, label) char guard __attribute__((cleanup(Tau_leave_scope), unused)) = \\
  Tau_enter_scope(label, &guard, __builtin_frame_address(0), __builtin_return_address(0));
"""
_STATIC = Style()
_SCOPES = ("namespace_definition", "class_specifier", "struct_specifier", "union_specifier")
_LOOPS = ("for_statement", "while_statement", "do_statement", "for_range_loop")
_LEFT_ALONE = re.compile(
    rb"\b(constexpr|consteval|naked|__device__|__global__|no_instrument_function)\b"
)
_COROUTINE = re.compile(rb"\bco_(await|yield|return)\b")
_KEYWORDS = {"if", "for", "while", "switch", "else", "do", "catch", "namespace", "class", "struct"}


def _parameter_type(parameter: Node) -> str:
    """Its declaration without its name and default."""
    text, start = parameter.text or b"", parameter.start_byte
    name, declarator = name_declared_by(parameter), parameter.child_by_field_name("declarator")
    if parameter.child_by_field_name("default_value"):
        text = text[: declarator.end_byte - start] if declarator else text.partition(b"=")[0]
    if name:
        text = text[: name.start_byte - start] + text[name.end_byte - start :]
    return " ".join(re.sub(rb"/\*.*?\*/", b"", text).decode(errors="replace").split())


def _name(definition: Node, scopes: tuple[str, ...], with_types: bool) -> str | None:
    if not (function := function_declarator(definition)):
        return None
    name = text_of(function.child_by_field_name("declarator"))
    parameters = function.child_by_field_name("parameters")
    if name in _KEYWORDS or not parameters:
        return None
    types = (_parameter_type(p) for p in parameters.named_children if p.type != "comment")
    signature = f"({', '.join(types)})" if with_types and (name != "main" or scopes) else ""
    return "::".join((*scopes, name)) + signature


def _definitions(root: Node) -> Iterator[tuple[Node, tuple[str, ...]]]:
    """Not those inside another: there, a loop made by a macro looks like one."""
    pending: list[tuple[Node, tuple[str, ...]]] = [(root, ())]
    while pending:
        node, scopes = pending.pop()
        if node.type == "function_definition":
            yield node, scopes
        elif node.type not in ("compound_statement", "initializer_list"):
            name = text_of(node.child_by_field_name("name")) if node.type in _SCOPES else ""
            pending += ((child, (*scopes, name) if name else scopes) for child in node.children)


def _loops(body: Node, levels: int) -> Iterator[Node]:
    pending = [(body, levels)] if levels else []
    while pending:
        node, left = pending.pop()
        if node.type in _LOOPS:
            yield node
            left -= 1
        if left and node.type != "lambda_expression":
            pending += ((child, left) for child in node.named_children)


def _guard(name: str, path: str, node: Node, style: Style = _STATIC, stem: str = "timer") -> bytes:
    fields = label_fields(name, os.path.abspath(path), node.start_point.row + 1, style.is_phase)
    label = c_string("\x1f".join(fields))
    if style.is_dynamic:
        label = b"Tau_next_label(%s)" % label
    return b"TAU_TIME(tau_%s_%d, %s)" % (stem.encode(), node.start_byte, label)


def _landings(definition: Node, body: Node) -> Iterator[Edit]:
    """After a longjmp, the stack cannot show that the functions inlined in this one have ended."""
    pending = [body] if b"setjmp" in (body.text or b"") else []
    while pending:
        node = pending.pop()
        called = (
            text_of(node.child_by_field_name("function")) if node.type == "call_expression" else ""
        )
        if re.fullmatch(r"(std::|::)?(_|sig)?setjmp", called):
            yield Edit(node.start_byte, node.start_byte, 2, b"Tau_landed(")
            yield Edit(
                node.end_byte, node.end_byte, -2, b", &tau_timer_%d)" % definition.start_byte
            )
        elif node.type != "lambda_expression":
            pending += node.named_children


def _loop_timer(loop: Node, routine: str, path: str) -> Timer | None:
    if not (before := before_pragmas(loop)) or loop.has_error or not loop.parent:
        return None
    has_pragma = before != loop.prev_sibling
    if has_pragma and loop.parent.type != "compound_statement":
        return None
    name = loop_name(routine, loop.start_point.row + 1)
    at = before.end_byte if has_pragma else loop.start_byte
    edits = [
        Edit(at, at, 1, b"{" + _guard(name, path, loop)),
        Edit(loop.end_byte, loop.end_byte, -1, b"}"),
    ]
    return Timer(name, set(range(before.end_point.row + 1, loop.start_point.row + 2)), edits)


def _statements_within(body: Node, first: int, last: int) -> list[Node]:
    """The outermost statements that lie on those lines, in order. None at all if the lines cut one
    in two, other than one that is around them."""
    found, cut, pending = [], [], list(reversed(body.named_children))
    while pending:
        node = pending.pop()
        start, end = node.start_point.row + 1, node.end_point.row + 1
        is_statement = node.type.endswith("_statement") or node.type in ("declaration", *_LOOPS)
        if is_statement and first <= start and end <= last:
            found.append(node)
        elif start <= last and first <= end:
            cut += [node] if is_statement else []
            pending += reversed(node.named_children)
    are_whole = found and all(
        each.start_byte <= found[0].start_byte and found[-1].end_byte <= each.end_byte
        for each in cut
    )
    return found if are_whole else []


def _lines_timer(request: LinesTimer, number: int, body: Node, path: str) -> Timer | None:
    """`number` tells apart the requests of one file."""
    statements = _statements_within(body, request.first, request.last)
    if not statements or any(each.type == "case_statement" for each in statements):
        return None
    first, last = statements[0], statements[-1]
    if first.parent != last.parent or not first.parent:
        return None
    is_in_block = re.fullmatch(r"(compound|case)_statement|preproc_\w+", first.parent.type)
    if not is_in_block and (first != last or first.type == "declaration"):
        return None
    before = before_pragmas(first) if is_in_block else None
    at = before.end_byte if before and before != first.prev_sibling else first.start_byte
    guard = _guard(request.name, path, first, request.style, f"lines{number}")
    opening, closing = b"{" + guard, b"}"
    if any(each.type == "declaration" for each in statements):  # Braces would hide its variables.
        variable = b"tau_lines%d_%d" % (number, first.start_byte)
        opening, closing = guard, b" Tau_leave_scope(&%s); %s = 0;" % (variable, variable)
    # Of two timers that start together, the one that ends later is the outer.
    edits = [
        Edit(at, at, 0.5 + 1 / (2 + request.last), opening),
        Edit(last.end_byte, last.end_byte, -1 + 1 / (2 + request.first), closing),
    ]
    return Timer(request.name, set(range(request.first, request.last + 1)), edits)


def _requested_by_line(
    source: bytes, path: str, language: str, bodies: list[Node], selection: SelectFile
) -> Iterator[Timer]:
    absolute = os.path.abspath(path)
    for number, request in enumerate(selection.for_file(LinesTimer, absolute)):
        timers = [t for body in bodies if (t := _lines_timer(request, number, body, path))]
        if not timers:
            warn_of_lines(path, request)
        yield from timers
    for code in selection.for_file(LineCode, absolute):
        if language in code.languages:
            if added := c_code.before_line(code, source, path):
                yield added
            else:
                warn_of_line(path, code.line)


def instrument(source: bytes, path: str, is_cpp: bool, selection: SelectFile) -> Instrumented:
    grammar = (tree_sitter_cpp if is_cpp else tree_sitter_c).language()
    root = Parser(Language(grammar)).parse(source).root_node
    timers: list[Timer | None] = []
    bodies, language, absolute = [], "c++" if is_cpp else "c", os.path.abspath(path)
    for definition, scopes in _definitions(root):
        name, body = _name(definition, scopes, is_cpp), definition.child_by_field_name("body")
        blocks = (body, *(child for child in definition.children if child.type == "try_statement"))
        body = next((b.child_by_field_name("body") or b for b in blocks if b), None)
        if not name or not body or source[body.start_byte] != ord("{"):
            continue
        line_start = definition.start_byte - definition.start_point.column
        head, rest = source[line_start : body.start_byte], body.text or b""
        if _LEFT_ALONE.search(head) or (is_cpp and _COROUTINE.search(rest)):
            continue
        bodies.append(body)
        if selection.keeps(name, absolute):
            at = body.start_byte + 1
            guard = _guard(name, path, definition, selection.style_of(name, absolute))
            lines = set(range(definition.start_point.row + 1, body.start_point.row + 2))
            timers.append(
                Timer(name, lines, [Edit(at, at, 0, guard), *_landings(definition, body)])
            )
        loops = _loops(body, selection.loop_levels(name, absolute))
        timers += (_loop_timer(loop, name, path) for loop in loops)
        code = selection.code_for(name, absolute, language)
        timers.append(c_code.in_routine(code, name, path, definition, body))
    if root.has_error and not any(_definitions(root)) and re.search(rb"\)\s*\{", source):
        raise UnsupportedError("its routines cannot be found before it is preprocessed")
    timers += _requested_by_line(source, path, language, bodies, selection)
    codes = (each.code for each in selection.requests if isinstance(each, RoutineCode | LineCode))
    header = b"#include <TAU.h>\n" if any("TAU_" in code for code in codes) else b""
    prologue = _PROLOGUE + header + b"#line 1 " + c_string(path) + b"\n"
    return Instrumented(prologue, source, [timer for timer in timers if timer])
