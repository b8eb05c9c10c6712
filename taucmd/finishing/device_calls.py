"""Where the program called a device's runtime. The frames from there to a timer say nothing."""

import re
from collections.abc import Iterator

from taucmd.data import libraries
from taucmd.data.functions import Function
from taucmd.finishing.naming import Names, bare_name
from taucmd.finishing.raw import Kind
from taucmd.finishing.symbols import Stack


def _launches(function: Function, stub: str) -> bool:
    """nvcc gives each kernel a function of its name on the host, which only calls a stub."""
    name = re.escape(bare_name(function.name))
    return libraries.DEVICE_STUB in stub and bool(re.search(rf"(\d|stub_){name}", stub))


def _frames_outwards(names: Names, number: int) -> Iterator[tuple[int, Stack]]:
    """For each frame up to a timer: the node above it, and the inlined frames from there."""
    nodes = names.tree.nodes
    while nodes[number].kind == Kind.FRAME:
        stack, number = names.stack(number), nodes[number].parent
        for depth in range(len(stack), 0, -1):
            yield number, stack[:depth]


def outside_runtime(names: Names, number: int) -> tuple[int, Stack]:
    """The path to a node without those frames: a node, and some frames of the one below it."""
    found: tuple[int, Stack] = number, ()
    callee = ""
    for above, frames in _frames_outwards(names, number):
        function = frames[-1].function
        if libraries.is_device_runtime(function) or _launches(function, callee):
            found = above, frames[:-1]
        elif libraries.is_programs_own(function):
            break
        callee = function.name
    return found
