"""How often our functions, inlined frames, files and lines agree with llvm-symbolizer's.

    names.py BINARY...          at instructions drawn at random from each file
    names.py --run COMMAND...   at the addresses that a trial of the command samples

docs/names.md has the results, and says what counts as agreement.
"""

import argparse
import gc
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from typing import NamedTuple
from unittest import mock

from taucmd.binary.program import Level, Program, collector_paused
from taucmd.cli import app
from taucmd.finishing import symbols

CLONE = re.compile(r"\.(cold|part|isra|constprop|lto_priv|localalias|llvm)\b(\.\d+)*")
CLANG_BODY = re.compile(r"\.omp_(outlined|task_entry)")


class TheirFrame(NamedTuple):
    name: str  # a symbol, or a bare name where the debug information has none
    file: str
    line: int
    heading: int  # the line at which the function starts


def output_of(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def random_instructions(path: str, count: int) -> list[int]:
    listing = output_of("objdump", "-d", "--no-show-raw-insn", "-j", ".text", path)
    rows = re.findall(r"(?m)^ *([0-9a-f]+):\t(.*)", listing)
    # The padding between functions is never run.
    addresses = [int(at, 16) for at, text in rows if not re.search(r"nop|xchg +%ax|int3", text)]
    return sorted(random.Random(0).sample(addresses, min(count, len(addresses))))


def sampled_addresses(command: list[str]) -> dict[str, list[int]]:
    """Runs a trial in a project of its own, and notes the addresses that it asks names for."""
    start = os.getcwd()
    with (
        tempfile.TemporaryDirectory() as project,
        mock.patch.object(symbols, "resolve", wraps=symbols.resolve) as resolve,
    ):
        os.chdir(project)
        try:
            app.run(["initialize"])
            app.run(["trial", "create", "--", "env", "-C", start, *command])
        finally:
            os.chdir(start)
    found = defaultdict(set)
    for call in resolve.call_args_list:
        for module, addresses in call.args[0].items():
            if os.path.isfile(module.path) and "libtaucmd" not in module.path:
                found[module.path] |= addresses
    return {path: sorted(addresses) for path, addresses in found.items()}


def their_stacks(symbolizer: str, path: str, addresses: list[int]) -> list[list[TheirFrame]]:
    """Outermost first."""
    command = (symbolizer, f"--obj={path}", "--output-style=JSON", "--no-demangle")
    stacks = []
    for row in output_of(*command, text="".join(f"{at:#x}\n" for at in addresses)).splitlines():
        frames = []
        for each in reversed(json.loads(row).get("Symbol", [])):
            name, file = CLONE.sub("", each["FunctionName"]), each["FileName"]
            # Without debug information it gives the symbol table's file, which is a bare name.
            is_file = ("/" in file or each["Line"]) and not re.search(r"<[\w-]+>$", file)
            place = (os.path.normpath(file), each["Line"]) if is_file else ("", 0)
            if name:
                frames.append(TheirFrame(name.partition("@")[0], *place, each["StartLine"]))
        stacks.append(frames)
    return stacks


def own_name_in(bare: str, full: str) -> bool:
    """Whether a name without scopes or parameters is that of a symbol, or of a name with them."""
    if not bare.startswith("operator"):
        bare = bare.partition("<")[0]
    elif not bare.startswith("operator<"):
        bare = bare.partition("<")[0].strip()
    pattern = rf"(^|::|_MOD_|[ *&]){re.escape(bare)}($|_$|\.\d+$|[(<\[]| <)"
    return bool(re.search(pattern, symbols.demangled(full)))


def folded(frames: list[TheirFrame]) -> list[TheirFrame]:
    """Without the frames that are no calls in the source, which we leave out on purpose: clang's
    inner copy of an OpenMP body, and a piece that gcc split off a function and inlined again."""
    kept = frames[:1]
    for frame in frames[1:]:
        outer = kept[-1]
        is_twin = CLANG_BODY.search(outer.name) and CLANG_BODY.search(frame.name)
        is_same = frame.heading == outer.heading and frame.heading > 0
        if is_twin or (is_same and outer.line in (0, frame.heading)):
            kept[-1] = outer._replace(file=frame.file, line=frame.line)
        else:
            kept.append(frame)
    return kept


def same_file(ours: str, theirs: str) -> bool:
    """llvm-symbolizer 14 puts a relative build folder, such as libc's, twice before a file."""
    folder = os.path.dirname(ours)
    return theirs == ours or (not os.path.isabs(ours) and theirs == os.path.join(folder, ours))


def same_function(ours: Level, frame: TheirFrame, aliases: set[str]) -> bool:
    name, symbol, theirs = ours.routine.name, ours.routine.symbol, frame.name
    if name == "MAIN__" and frame.heading == ours.routine.declared.line:
        return True  # Once it is inlined, llvm-symbolizer has the program's own name.
    if theirs.removeprefix("__GI_") in (name, symbol) or {theirs, symbol} <= aliases:
        return True
    if theirs.startswith("_Z"):
        return symbols.demangled(theirs) == name
    return own_name_in(theirs, name)


def verdict(ours: list[Level], theirs: list[TheirFrame], aliases: set[str]) -> str:
    if len(ours) != len(theirs):
        return "frames"
    for level, frame in zip(ours, theirs, strict=True):
        if not same_function(level, frame, aliases):
            return "function"
        if not same_file(level.location.file, frame.file):
            return "file"
        if level.location.line != frame.line:
            return "line"
    return "same"


def compare(path: str, addresses: list[int], options: argparse.Namespace) -> Counter[str]:
    started = time.perf_counter()
    with collector_paused():  # as in finishing
        program = Program(path)
        our_stacks = [program.levels_at(address) for address in addresses]
    gc.collect(0)
    between = time.perf_counter()
    stacks = their_stacks(options.symbolizer, path, addresses)
    ended = time.perf_counter()
    counts: Counter[str] = Counter()
    for address, ours, theirs in zip(addresses, our_stacks, stacks, strict=True):
        aliases = {CLONE.sub("", symbol.name) for symbol in program.symbols.around(address)}
        has_only_symbol = len(ours) == 1 and not ours[0].location.file
        if has_only_symbol and (not theirs or ours[0].routine.name.endswith("@plt")):
            # llvm-symbolizer names no PLT stub, and reads no symbols from a separate debug file.
            counts["unnamed"] += 1
            continue
        result = verdict(ours, theirs, aliases)
        if result != "same" and verdict(ours, folded(theirs), aliases) == "same":
            result = "folded"
        counts[result] += 1
        if result not in ("same", "folded") and counts[result] <= options.show:
            print(f"{address:#x} differs in {result}", file=sys.stderr)
            for level in ours:
                print("  ours  ", level.routine.name, *level.location, file=sys.stderr)
            for frame in theirs:
                print("  theirs", *frame[:3], file=sys.stderr)
    print(f"{row_for(counts)} {between - started:7.2f} {ended - between:7.2f}  {path}")
    return counts


def row_for(counts: Counter[str]) -> str:
    total = counts.total() - counts["unnamed"]
    agreeing = counts["same"] + counts["folded"]
    share = agreeing / total if total else 1
    return f"{total:9} {share:9.3%} {total - agreeing:7} {counts['folded']:7} {counts['unnamed']:8}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binaries", nargs="*")
    parser.add_argument("--count", type=int, default=20_000, help="addresses in each binary")
    parser.add_argument("--show", type=int, default=0, help="differences of each kind to print")
    parser.add_argument("--symbolizer", default="llvm-symbolizer")
    parser.add_argument("--run", nargs=argparse.REMAINDER, metavar="COMMAND")
    options = parser.parse_args()
    if not options.binaries and not options.run:
        parser.error("name a binary, or a command after --run")
    wanted = {path: random_instructions(path, options.count) for path in options.binaries}
    if options.run:
        wanted |= sampled_addresses(options.run)
    print("addresses     agree  differ  folded  unnamed  ours s  llvm s  file")
    counts = sum((compare(path, at, options) for path, at in wanted.items()), Counter[str]())
    print(f"{row_for(counts)} {'':15}  all")


if __name__ == "__main__":
    main()
