"""What each node of the shared tree is called. An address is looked up once for all ranks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np

from taucmd.binary.demangle import demangled_at_any_length, demangled_type
from taucmd.data.functions import Function, Role
from taucmd.finishing import symbols
from taucmd.finishing.part import Setup
from taucmd.finishing.raw import FRAMES, LABELLED, TIMERS, Kind, Label, Module
from taucmd.finishing.reduced_run import Usage
from taucmd.finishing.shared_tree import Node, SharedTree
from taucmd.finishing.symbols import Frame, Stack
from taucmd.formats.spelling.roles import KOKKOS_KERNEL_GROUP, role_of
from taucmd.select_file import split_name

TEAM_GROUP = "OpenMP team"  # see runtime/teams/team.c

_WITH_SOURCE = re.compile(r"(.+) \[\{(.+)\} \{(\d{1,9})(?:,\d+)?\}\]")  # PerfStubs' functions
_REDUCTION = re.compile(r"^((Kokkos::Impl::)?Combined(FunctorReducer|ReductionFunctorWrapper)<)+")
_INTERPRETER = re.compile(r"/((lib)?python[\d.]*(\.so[\d.]*)?|lib(jvm|jli)\.so)$")


def bare_name(name: str) -> str:
    """What a parser of source and a reader of symbols both call a routine."""
    return re.sub(r"<.*>", "", split_name(name)[0]).rpartition("::")[2]


def _functor(name: str) -> str:
    """Kokkos wraps the functor of a reduction in templates, as their first argument."""
    inner, depth = _REDUCTION.sub("", name), 0
    for at, letter in enumerate(inner if inner != name else ""):
        depth += (letter in "<(") - (letter in ">)")
        if letter == "," and not depth:
            return inner[:at]
    return name


def _range(name: str, group: str) -> Function:
    if where := _WITH_SOURCE.fullmatch(name):
        return Function(split_name(where[1])[0], where[2], int(where[3]), group, role=Role.RANGE)
    if group == KOKKOS_KERNEL_GROUP:  # One without a label has the types of its functor and tag.
        name = "/".join(_functor(demangled_type(part)) for part in name.split("/"))
    return Function(name, group=group, role=Role.RANGE)


def _kernel_name(symbol: str) -> str:
    """That of a SYCL kernel is the name of a type: its own, or its lambda's."""
    return demangled_at_any_length(symbol).removeprefix("typeinfo name for ")


def _labelled(label: Label) -> Function:
    line = int(label.line) if label.line.isdecimal() and len(label.line) < 10 else 0
    group = label.group or "TAU_DEFAULT"
    role = role_of(label.name, group)
    if role == Role.RANGE:
        return _range(label.name.strip() or label.name, group)
    name = _kernel_name(label.name) if role == Role.KERNEL else label.name
    return Function(name, label.file, line, group, role=role)


def _module_to_name(node: Node) -> Module | None:
    """An interpreter's functions would bury the program's, so they go under its file's name."""
    if (
        node.module
        and node.setup & Setup.INTERPRETER.value
        and _INTERPRETER.search(node.module.path)
    ):
        return None
    return node.module


class Names:
    def __init__(
        self, tree: SharedTree, usage: Usage, by_address: bool, raw_folder: Path, notes: list[str]
    ) -> None:
        """With `by_address`, code that has no name is told apart by its address."""
        self.tree, self._usage, self._by_address = tree, usage, by_address
        self._labelled = cache(_labelled)
        wanted = defaultdict(set)
        for number in np.flatnonzero(usage.is_there).tolist():
            if module := _module_to_name(node := tree.nodes[number]):
                wanted[module].add(node.address)
        self.programs: symbols.Programs = {}
        self._stacks = symbols.resolve(wanted, raw_folder, notes, self.programs)

    def stack(self, number: int) -> Stack:
        node = self.tree.nodes[number]
        if node.kind in LABELLED:
            function = self._labelled(node.label)
            line = node.address if node.kind == Kind.SCRIPT else 0
            return () if function.group == TEAM_GROUP else (Frame(function, function.file, line),)
        if not node.module:
            return symbols.unknown("")
        stack = self._stacks.get(node.module, {}).get(node.address)
        has_no_name = stack is None or (len(stack) == 1 and stack[0].function.role == Role.UNNAMED)
        if self._by_address and has_no_name and self._usage.has_calls[number]:
            return symbols.unknown(node.module.path, f" ADDR {node.address:#x}")
        return symbols.unknown(node.module.path) if stack is None else stack

    def frames_above(self, number: int) -> Iterator[Frame]:
        """From the node itself on, innermost first."""
        for above, node in self.tree.ancestry(number):
            if node.kind in FRAMES or node.kind in TIMERS:
                yield from reversed(self.stack(above))
