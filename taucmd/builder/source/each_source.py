"""Compiling a command line's sources one by one, so that each can be treated in its own way.

An instrumented copy is written beside its source, where its includes mean the same. If it does not
compile, the timers that the errors point at are left out; failing that, the source itself is used.
"""

import codecs
import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from taucmd import select_file
from taucmd.builder.compile_line import CompileLine, language_of
from taucmd.builder.source.edits import Instrumented, UnsupportedError
from taucmd.errors import warn
from taucmd.invocation import user_environment

MAX_SOURCE_BYTES = 16 << 20

_ATTEMPTS = 4
_FOR_LINKER = re.compile(r"-(L|Wl,|Xlinker|static|shared$|rdynamic|u$|z$|T|e$|r$|(no-)?pie$|o)")
_OFFLOADS = re.compile(
    rb"(?im)^\s*(#\s*pragma\s+|[!c*]\$)(omp\s+(begin\s+)?(declare\s+)?target|acc)\b"
)
_FIXED_SUFFIXES = (".f", ".for", ".ftn", ".fpp", ".f77")


@dataclass(frozen=True)
class EachSource:
    flags: list[str]  # ours, for every compile
    hooks: list[str]  # those for compiler instrumentation, if the measurement has it
    is_clang: bool
    automatic: bool
    select_file: str
    keep: bool
    reuse: bool
    is_flang: bool = False


def _run(command: list[str], capture: bool = False) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, env=user_environment(), capture_output=capture, close_fds=False)


def _status(result: subprocess.CompletedProcess[bytes]) -> int:
    return result.returncode if result.returncode >= 0 else 128 - result.returncode


@dataclass(frozen=True)
class _Compile:
    """One source into one output."""

    command: list[str]  # the compiler and its options
    source: str
    language: str
    output: str
    is_flang: bool

    def run(
        self, path: str, *more: str, capture: bool = False
    ) -> subprocess.CompletedProcess[bytes]:
        language = ["-x", self.language] * (self.language != "none")
        return _run([*self.command, *more, *language, path, "-o", self.output], capture)

    def value_of(self, prefix: str) -> str | None:
        """That of the last option with this prefix, joined to it or after it."""
        pairs = zip(self.command, [*self.command[1:], ""], strict=True)
        values = [word[len(prefix) :] or after for word, after in pairs if word.startswith(prefix)]
        return values[-1] if values else None

    def preprocessed(self) -> bytes:
        words = iter(self.command)
        kept = [w for w in words if w not in ("-MF", "-MT", "-MQ") or not next(words, "")]
        kept = [word for word in kept if not re.match(r"-([cS]$|M|P$)", word)]
        result = _run(
            [*kept, "-E", *["-x", self.language] * (self.language != "none"), self.source], True
        )
        if result.returncode:
            raise UnsupportedError("it cannot be preprocessed")
        return result.stdout


def _instrument_fortran(
    step: _Compile, source: bytes, selection: select_file.SelectFile
) -> Instrumented:
    from taucmd.builder.source import fortran
    from taucmd.builder.source.fortran_text import Form

    suffix = Path(step.source).suffix
    forms = [word for word in step.command if word in ("-ffixed-form", "-ffree-form")]
    fixed = (
        forms[-1] == "-ffixed-form"
        if forms
        else suffix.lower() in _FIXED_SUFFIXES or "77" in step.language
    )
    length = step.value_of("-ffixed-line-length-") or "72"
    form = Form(fixed, (int(length) if length.isdecimal() else 0) or 10_000, not step.is_flang)
    uses_cpp = (
        suffix == ".fpp"
        or suffix != suffix.lower()
        or "cpp" in step.language
        or "-cpp" in step.command
    )
    preprocessed = step.preprocessed() if uses_cpp and "-nocpp" not in step.command else None
    return fortran.instrument(source, preprocessed, step.source, form, selection)


def _instrument(step: _Compile, selection: select_file.SelectFile) -> Instrumented:
    suffix = Path(step.source).suffix
    if step.source == "-" or suffix in (".i", ".ii", ".cu") or step.language.endswith("-output"):
        raise UnsupportedError("it is not plain C, C++ or Fortran source")
    if os.path.getsize(step.source) > MAX_SOURCE_BYTES:
        raise UnsupportedError("it is over 16 MiB")
    source = Path(step.source).read_bytes().removeprefix(codecs.BOM_UTF8)
    if _OFFLOADS.search(source):
        raise UnsupportedError("it has code for an accelerator")
    if step.language.startswith("f") or (
        step.language == "none" and suffix.lower() in select_file.FORTRAN_SUFFIXES
    ):
        return _instrument_fortran(step, source, selection)
    from taucmd.builder.source import c_family

    as_cpp = language_of(step.command[0]) == "cxx"
    is_cpp = "++" in step.language if step.language != "none" else suffix != ".c" or as_cpp
    return c_family.instrument(source, step.source, is_cpp, selection)


def _name_source_in_dependencies(step: _Compile, copy: str) -> None:
    """The compiler lists the copy among what the output depends on, perhaps without a leading ./"""

    def spelled(path: str) -> bytes:
        return os.fsencode(re.sub(r"([ #])", r"\\\1", path.removeprefix("./")).replace("$", "$$"))

    passed = step.value_of("-Wp,-MD,") or step.value_of("-Wp,-MMD,")
    if passed or {"-MD", "-MMD"} & set(step.command):
        path = Path(passed or step.value_of("-MF") or Path(step.output).with_suffix(".d"))
        if path.is_file():
            path.write_bytes(path.read_bytes().replace(spelled(copy), spelled(step.source)))


def _compile_copy(step: _Compile, copy: str) -> subprocess.CompletedProcess[bytes]:
    folder = os.path.dirname(step.source)
    moved = ["-I", folder or "."] * (os.path.dirname(copy) != folder)
    renamed = [] if step.is_flang else [f"-fdebug-prefix-map={copy}={step.source}"]
    result = step.run(copy, *renamed, *moved, capture=True)
    if not result.returncode:
        sys.stdout.buffer.write(result.stdout)
        sys.stderr.buffer.write(result.stderr.replace(os.fsencode(copy), os.fsencode(step.source)))
        sys.stderr.flush()
        _name_source_in_dependencies(step, copy)
    return result


def _try_copies(step: _Compile, found: Instrumented, copy: str) -> None:
    timers = found.timers
    for _ in range(_ATTEMPTS):
        Path(copy).write_bytes(found.text(timers))
        if not (result := _compile_copy(step, copy)).returncode:
            if dropped := [timer.name for timer in found.timers if timer not in timers]:
                warn(f"{step.source}: the compiler refused a timer in {', '.join(dropped)}.")
            return
        places = re.findall(rb"%s[:(](\d+)" % re.escape(os.fsencode(step.source)), result.stderr)
        blamed = [timer for timer in timers if timer.lines & set(map(int, places))]
        if not blamed or len(blamed) == len(timers):
            break
        timers = [timer for timer in timers if timer not in blamed]
    raise UnsupportedError("the compiler refused its instrumented copy")


def _compile_instrumented(
    step: _Compile, each: EachSource, selection: select_file.SelectFile, scratch: str
) -> None:
    source = Path(step.source)
    beside = os.access(source.parent, os.W_OK)
    folder = os.path.dirname(step.source) if beside else ""
    kept = os.path.join(folder, f"{source.stem}.inst{source.suffix}")
    if each.reuse and os.path.exists(kept) and os.path.getmtime(kept) >= source.stat().st_mtime:
        if _compile_copy(step, kept).returncode:
            raise UnsupportedError(f"the compiler refused {kept}, which was to be reused")
        return
    found = _instrument(step, selection)
    copy = os.path.join(
        folder if beside else scratch, f".tau-{os.path.basename(scratch)}{source.suffix}"
    )
    try:
        _try_copies(step, found, copy)
    finally:
        if each.keep and os.path.exists(copy):
            Path(kept).write_bytes(Path(copy).read_bytes())
        Path(copy).unlink(missing_ok=True)


def _compile(
    step: _Compile, each: EachSource, selection: select_file.SelectFile, scratch: str
) -> int:
    if not selection.keeps_file(os.path.abspath(step.source)):
        return _status(step.run(step.source))
    reason = None
    if each.automatic and (step.source == "-" or os.path.isfile(step.source)):
        try:
            _compile_instrumented(step, each, selection, scratch)
            return 0
        except (UnsupportedError, OSError) as error:
            reason = error
    # If this fails too, the errors are the user's own, and nothing of ours is in them.
    status = _status(step.run(step.source, *each.hooks))
    if reason and not status:
        instead = (
            "The compiler instruments it instead" if each.hooks else "It is compiled without timers"
        )
        warn(f"{step.source} is not instrumented in source: {reason}. {instead}.")
    return status


def compile_each(
    compiler: str, line: CompileLine, plan: str, first: list[str], last: list[str]
) -> int:
    """Does what the line asks, with `first` and `last` on its link. Returns the exit status."""
    each = EachSource(**json.loads(plan))
    selection = select_file.read(each.select_file)
    options = [words for kind, words in line.parts if kind == "option"]
    quiet = ["-Qunused-arguments"] * each.is_clang
    for_compile = (word for words in options if not _FOR_LINKER.match(words[0]) for word in words)
    command = [compiler, *quiet, *for_compile, *each.flags]
    output = next(
        (words[-1] if words[1:] else words[0][2:] for words in options if words[0][:2] == "-o"),
        None,
    )
    links = not {"-c", "-S"} & line.options
    if links:
        command.append("-c")
        if {"-MD", "-MMD"} & line.options and not any(o.startswith("-MF") for o in line.options):
            command += ["-MF", str(Path(output or "a").with_suffix(".d")), "-MQ", output or "a.out"]
    rest, status, more_inputs = [], 0, False
    with tempfile.TemporaryDirectory(prefix="") as scratch:
        for index, (kind, words) in enumerate(line.parts):
            if kind == "source" and (
                links or not output or sum(k == kind for k, _ in line.parts) == 1
            ):
                own = Path(words[0]).stem + (".s" if "-S" in line.options else ".o")
                made = f"{scratch}/{index}.o" if links else output or own
                step = _Compile(command, words[0], words[1], made, each.is_flang)
                status = _compile(step, each, selection, scratch) or status
                rest += [made] * links
            elif kind == "option":
                rest += words
            else:
                more_inputs = True
                rest += (
                    words[:1] if words[1] == "none" else ["-x", words[1], words[0], "-x", "none"]
                )
        if status or not (links or more_inputs):
            return status
        return _status(_run([compiler, *quiet, *first, *rest, *last]))
