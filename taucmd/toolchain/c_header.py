"""Reading the prototypes out of a preprocessed header, such as mpi.h."""

import re
from dataclasses import dataclass

_ATTRIBUTE = re.compile(r"__attribute__\s*\(\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\)")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_PROTOTYPE = re.compile(
    r"\s*(?:extern\s+)?(?!return|typedef)(\w[\w\s*]*?[\s*])(\w+)\s*\(([^()]*)\)\s*"
)
_FUNCTION_POINTER = re.compile(r"\(\s*\*\s*(\w*)\s*\)\s*\([^()]*\)")
_QUALIFIERS = {"const", "volatile", "restrict", "__restrict", "struct", "unsigned", "enum"}
_TYPE_WORDS = {"int", "long", "short", "char", "double", "void"}


@dataclass(frozen=True)
class Function:
    name: str
    result: str
    parameters: tuple[str, ...]  # declarations, renamed a0, a1, ...

    @property
    def arguments(self) -> list[str]:
        return [f"a{index}" for index in range(len(self.parameters))]


def _renamed(declaration: str, name: str) -> str:
    """Headers name their parameters as they like, or not at all."""
    head, bracket, dimensions = declaration.partition("[")
    words = re.findall(r"\w+|\*", head)
    named = len([word for word in words if word != "*" and word not in _QUALIFIERS]) > 1
    if named and words[-1] != "*" and words[-1] not in _TYPE_WORDS:
        words.pop()
    return f"{' '.join(words)} {name}{bracket}{dimensions.strip()}"


def parse(header: str, prefix: str | tuple[str, ...]) -> list[Function]:
    code = re.sub(r"(?m)^\s*#.*$", "", header)
    code = _ATTRIBUTE.sub("", _STRING.sub('""', code))
    code = _FUNCTION_POINTER.sub(r"*\1", code)  # A wrapper only passes it on.
    functions = {}
    for statement in re.split(r"[;{}]", code):
        if (match := _PROTOTYPE.fullmatch(statement)) and match[2].startswith(prefix):
            result, name, listed = match.groups()
            # MPI_Pcontrol's further arguments mean nothing to MPI.
            declarations = [d for d in listed.split(",") if d.strip() not in ("", "void", "...")]
            parameters = tuple(_renamed(d, f"a{i}") for i, d in enumerate(declarations))
            # Names in capitals are predefined callbacks, which programs pass by address.
            if not name.isupper():
                functions[name] = Function(name, " ".join(result.split()), parameters)
    return list(functions.values())
