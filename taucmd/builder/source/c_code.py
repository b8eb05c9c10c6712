"""Putting a selection file's own statements into C and C++."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from taucmd.builder.source.c_syntax import function_declarator, name_declared_by, text_of
from taucmd.builder.source.edits import Edit, Timer, filled_in
from taucmd.select_requests import LineCode, RoutineCode

_NOT_OF_TYPE = re.compile(
    r"\b(static|extern(\s*\"C\")?|inline|__inline(__)?|virtual|friend|explicit|_Noreturn)\b"
    r"|__attribute__\s*\(\(.*?\)\)|\[\[.*?\]\]"
)
_ENDS_PROGRAM = re.compile(r"(std::|::)?(exit|_exit|_Exit|quick_exit|abort)")
# Among edits at one offset. Timers open between 0 and 1, and close between -1 and 0.
_OPENS, _CLOSES = 3, -3


def _on_line(code: str, line: int) -> bytes:
    """Code that needs lines of its own is followed by a marker, so that no later line moves."""
    if not code.rstrip().endswith((";", "}")) and not re.search(r"#|//", code):
        code += ";"
    text = f"\n{code}\n#line {line}\n" if re.search(r"\n|#|//", code) else f" {code} "
    return text.encode(errors="surrogateescape")


def _statements(body: Node, kind: str) -> Iterator[Node]:
    pending = [body]
    while pending:
        node = pending.pop()
        if node.type == kind:
            yield node
        elif node.type not in ("lambda_expression", "function_definition"):
            pending += node.named_children


class _Routine:
    def __init__(self, name: str, path: str, definition: Node, body: Node) -> None:
        self._body, function = body, function_declarator(definition)
        assert function, "a routine that has a name has a declarator"
        head = (definition.text or b"")[: function.start_byte - definition.start_byte]
        trailing = next((c for c in function.children if c.type == "trailing_return_type"), None)
        result = text_of(trailing).removeprefix("->") or head.decode(errors="replace")
        result = re.sub(r"(?s)/\*.*?\*/|//[^\n]*", " ", result)
        self._result = " ".join(_NOT_OF_TYPE.sub("", result).split())
        parameters = function.child_by_field_name("parameters")
        declared = (name_declared_by(p) for p in (parameters.named_children if parameters else ()))
        count, arguments, *_ = [*(text_of(each) for each in declared if each), "0", "0"]
        self._words: dict[str, object] = {
            "FILE": path,
            "ROUTINE": name,
            "BEGIN_LINE": definition.start_point.row + 1,
            "BEGIN_COL": definition.start_point.column + 1,
            "END_LINE": body.end_point.row + 1,
            "END_COL": body.end_point.column,
            "ARGC": count,
            "ARGV": arguments,
        }

    def _code(self, codes: list[str], point: tuple[int, int]) -> bytes:
        words = self._words | {"LINE": point[0] + 1, "COL": point[1] + 1}
        return b"".join(_on_line(filled_in(code, words), point[0] + 1) for code in codes)

    def at_entry(self, codes: list[str]) -> Iterator[Edit]:
        at = self._body.start_byte + 1
        yield Edit(at, at, 0.25, self._code(codes, self._body.start_point))

    def _around_return(self, statement: Node, codes: list[str]) -> Iterator[Edit]:
        """The value is worked out first, as it may be most of the routine's work."""
        value = next((c for c in statement.named_children if c.type != "comment"), None)
        opening, closing, result = "{", "", ""
        if value and self._result != "void":
            left, right = "()" if value.type == "comma_expression" else "  "
            opening, closing, result = f"{{ {self._result} tau_result ={left}", right, "tau_result"
        keyword, end = statement.children[0], statement.end_byte
        code = self._code(codes, statement.end_point)
        yield Edit(keyword.start_byte, keyword.end_byte, _OPENS, opening.encode())
        yield Edit(
            end - 1, end, _CLOSES, b"%s;%sreturn %s; }" % (closing.encode(), code, result.encode())
        )

    def at_exits(self, codes: list[str]) -> Iterator[Edit]:
        for statement in _statements(self._body, "return_statement"):
            yield from self._around_return(statement, codes)
        last = [child for child in self._body.named_children if child.type != "comment"][-1:]
        if not last or last[0].type != "return_statement":
            at = self._body.end_byte - 1
            yield Edit(at, at, _OPENS, self._code(codes, self._body.end_point))

    def at_aborts(self, codes: list[str]) -> Iterator[Edit]:
        for statement in _statements(self._body, "expression_statement"):
            called = statement.children[0].child_by_field_name("function")
            if _ENDS_PROGRAM.fullmatch(text_of(called)):
                start, end = statement.start_byte, statement.end_byte
                yield Edit(start, start, _OPENS, b"{" + self._code(codes, statement.start_point))
                yield Edit(end, end, _CLOSES, b"}")


def in_routine(
    requests: list[RoutineCode], name: str, path: str, definition: Node, body: Node
) -> Timer | None:
    """All of a routine's code is one group, since a declaration is of no use without the rest."""
    if not requests:
        return None

    def codes(*places: str) -> list[str]:
        return [each.code for place in places for each in requests if each.place == place]

    routine, edits = _Routine(name, path, definition, body), list[Edit]()
    if first := codes("decl", "init", "entry") if name == "main" else codes("decl", "entry"):
        edits += routine.at_entry(first)
    if codes("exit"):
        edits += routine.at_exits(codes("exit"))
    if codes("abort"):
        edits += routine.at_aborts(codes("abort"))
    lines = set(range(definition.start_point.row + 1, body.end_point.row + 2))
    return Timer(f"the code for {name}", lines, edits) if edits else None


def before_line(request: LineCode, source: bytes, path: str) -> Timer | None:
    rows = source.split(b"\n")
    if request.line > len(rows):
        return None
    at = sum(len(row) + 1 for row in rows[: request.line - 1])
    code = filled_in(request.code, {"FILE": path, "LINE": request.line, "COL": 1})
    text = _on_line(code, request.line)
    if rows[request.line - 1].lstrip().startswith(b"#"):
        text += b"\n#line %d\n" % request.line
    return Timer(f"the code for line {request.line}", {request.line}, [Edit(at, at, 0, text)])
