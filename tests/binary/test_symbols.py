"""Names, files and lines from real compilers' output. The programs are built, and seldom run."""

import os
import random
import re
import shutil

import pytest
from harness import PROGRAMS, need

from taucmd import select_file
from taucmd.binary import debug_files
from taucmd.binary.elf import Elf
from taucmd.data.functions import OPENMP_BODY_GROUP
from taucmd.finishing import binaries, symbols
from taucmd.finishing.raw import Module

INLINED = str(PROGRAMS / "inlined.cc")


def module_of(path):
    file = os.stat(path)
    return Module(str(path), file.st_size, file.st_mtime_ns)


def stacks_in(path, notes=None, section=".text"):
    """The stack at each byte of the code. Without a list for notes, there must be none."""
    code, module, noted = Elf(str(path)).by_name[section], module_of(path), []
    addresses = set(range(code.address, code.address + code.size))
    found = symbols.resolve({module: addresses}, path.parent, noted if notes is None else notes)
    assert noted == []
    return found[module]


def functions_of(stacks):
    return {frame.function for stack in stacks.values() for frame in stack}


def paths_of(stacks):
    return {" > ".join(frame.function.name for frame in stack) for stack in stacks.values()}


def build(empty, compiler, source, flags="", then=""):
    """In two steps, as LTO and split DWARF usually are. `then` has commands, parted by `;`."""
    commands = [
        [compiler, "-g", "-O2", *flags.split(), "-c", PROGRAMS / source, "-o", "app.o"],
        [compiler, "-g", "-O2", *flags.split(), "app.o", "-o", "app"],
        *(command.split() for command in then.split(";") if command),
    ]
    for command in commands:
        need(command[0])
        empty.run(*command)
    return empty / "app"


SEPARATE = (
    "objcopy --only-keep-debug app app.debug;objcopy --strip-all --add-gnu-debuglink=app.debug app"
)
SHARED = "cp app twin; dwz -m shared.debug app twin"
FORMS = {
    "plain": ("", ""),
    "dwarf2": ("-gdwarf-2", ""),
    "dwarf4": ("-gdwarf-4", ""),
    "dwarf64": ("-gdwarf64", ""),
    "lto": ("-flto", ""),
    "split": ("-gsplit-dwarf", ""),
    "split4": ("-gsplit-dwarf -gdwarf-4", ""),
    "dwp4": ("-gsplit-dwarf -gdwarf-4", "dwp -e app; rm app.dwo"),
    "dwp5": ("-gsplit-dwarf", "llvm-dwp -e app -o app.dwp; rm app.dwo"),
    "type units": ("-gsplit-dwarf -fdebug-types-section", ""),
    "dwz": ("-gdwarf-4", SHARED),
    "dwz5": ("", SHARED.replace("dwz", "dwz --dwarf-5")),
    "zlib": ("-gz", ""),
    "zdebug": ("", "objcopy --compress-debug-sections=zlib-gnu app"),
    "zstd": ("", "objcopy --compress-debug-sections=zstd app"),
    "debuglink": ("", SEPARATE),
    "no aranges": ("", "objcopy --remove-section=.debug_aranges app"),
}
# llvm-dwp 14 cannot read gcc's DWARF 5, and dwz cannot read clang's.
CASES = [("g++", form) for form in FORMS if form != "dwp5"]
CASES += [("clang++", form) for form in FORMS if form not in ("dwz5", "zdebug", "zstd")]


@pytest.mark.parametrize(("compiler", "form"), CASES)
def test_an_inlined_static_function_has_its_name_file_and_line(empty, compiler, form):
    stacks = stacks_in(build(empty, compiler, "inlined.cc", *FORMS[form]))
    ours = {f[:3] for f in functions_of(stacks) if f.file}
    assert ours == {
        ("inner(long)", INLINED, 4),
        ("outer(long, int)", INLINED, 10),
        ("main", INLINED, 16),
    }
    places = {tuple((f.function.name, f.file, f.line) for f in stack) for stack in stacks.values()}
    assert (("outer(long, int)", INLINED, 12), ("inner(long)", INLINED, 6)) in places


def test_a_trial_has_the_inlined_function_below_its_caller(empty):
    build(empty, "g++", "inlined.cc")
    empty.ask("initialize")
    shown = empty.trial("./app")
    assert "main > outer > inner" in shown.paths()
    assert "main > outer > outer" not in shown.paths()


@pytest.mark.parametrize("flags", ["", "-flto", "-gsplit-dwarf"])
def test_built_names_are_the_demanglers(empty, flags):
    def local_functions(attribute, more):
        app = build(empty, "g++", "names_local.cc", f"-DHOW=__attribute__(({attribute})) {more}")
        return {f for f in functions_of(stacks_in(app)) if f.file.endswith("names_local.cc")}

    called, inlined = local_functions("noinline", "-O0"), local_functions("always_inline", flags)
    assert len(called) == 16
    assert all(f.name == symbols.demangled(f.symbol or "main") for f in called)
    assert {f[:3] for f in inlined} == {f[:3] for f in called}


@pytest.mark.parametrize(("compiler", "flag"), [("g++", "-g1"), ("clang++", "-gline-tables-only")])
def test_parameters_are_not_made_up_where_there_are_no_types(empty, compiler, flag):
    empty.run(compiler, "-O2", flag, INLINED, "-o", "app")
    assert "outer(long, int) > inner" in paths_of(stacks_in(empty / "app"))


@pytest.mark.parametrize("flags", ["", "-flto", "-g0"])
def test_pieces_and_clones_are_their_function(empty, flags):
    app = build(empty, "gcc", "names_pieces.c", flags)
    listing = empty.run("objdump", "-d", "--no-show-raw-insn", "app").stdout
    assert "<risky.cold>:" in listing or "-flto" in flags
    stacks = stacks_in(app)
    names = [f.name for f in functions_of(stacks)]
    assert (names.count("checked"), names.count("risky")) == (1, 1)
    assert not any("checked > checked" in path for path in paths_of(stacks))
    calls = re.findall(r"(?m)^ *(\w+):\t(?:call|bl)\s.*<checked\.part\.0.*\n *(\w+):", listing)
    assert calls
    for _, after in calls:
        assert [frame.function.name for frame in stacks[int(after, 16) - 1]] in (["one"], ["two"])


def bodies_in(app):
    stacks = stacks_in(app)
    bodies = [f for f in functions_of(stacks) if f.group == OPENMP_BODY_GROUP]
    assert all("omp_" in body.symbol for body in bodies)
    assert all(f.function not in bodies for stack in stacks.values() for f in stack[1:])
    assert not any("omp_" in f.name for f in functions_of(stacks))
    return sorted(body.name for body in bodies)


@pytest.mark.parametrize("flags", ["", "-O0", "-flto", "-gsplit-dwarf"])
@pytest.mark.parametrize("compiler", ["gcc", "g++", "clang", "clang++"])
def test_an_openmp_body_is_named_by_its_function_and_directive(empty, compiler, flags):
    app = build(empty, compiler, "names_regions.c", f"-fopenmp {flags}")
    fill = "fill(int)" if "++" in compiler else "fill"
    inside_main = [f"main [OpenMP line {line}]" for line in (17, 21, 24)]
    assert bodies_in(app) == [f"{fill} [OpenMP line 7]", *inside_main]


def test_clangs_unoptimized_body_is_one_frame(empty):
    stacks = stacks_in(build(empty, "clang", "names_regions.c", "-fopenmp -O0"))
    listing = empty.run("objdump", "-d", "--no-show-raw-insn", "app").stdout
    calls = re.findall(r"\t(?:call|bl)\s.*<.*omp_outlined\.?_debug__[.\d]*>\n *(\w+):", listing)
    assert [stacks[int(after, 16) - 1] for after in calls] == [(), (), ()]


def test_later_clangs_name_bodies_the_same(empty):
    need("clang-19", "gcc")
    empty.run("clang-19", "-g", "-O2", "-fopenmp", "-c", PROGRAMS / "names_regions.c", "-o", "a.o")
    empty.run("gcc", "-shared", "a.o", "-o", "app", "-Wl,-Bsymbolic")
    inside_main = [f"main [OpenMP line {line}]" for line in (17, 21, 24)]
    assert bodies_in(empty / "app") == ["fill [OpenMP line 7]", *inside_main]


def test_without_debug_information_bodies_are_numbered(empty):
    inside_main = [f"main [OpenMP region {number}]" for number in range(3)]
    app = build(empty, "g++", "names_regions.c", "-fopenmp -g0")
    assert bodies_in(app) == ["fill(int) [OpenMP region 0]", *inside_main]
    names = bodies_in(build(empty, "clang", "names_regions.c", "-fopenmp -g0"))
    assert len(set(names)) == 4
    assert all(re.search(r"\[OpenMP region \d+\]$", name) for name in names)


@pytest.mark.parametrize("form", ["plain", "dwarf4", "lto", "split", "dwp4", "dwz", "zlib"])
def test_fortran_names_its_module_only_for_namesakes(empty, form):
    flags, then = FORMS[form]
    app = build(empty, "gfortran", "names_modules.f90", f"-fopenmp {flags}", then)
    lines = {f.name: f.line for f in functions_of(stacks_in(app)) if f.file.endswith(".f90")}
    assert lines.pop("main")
    assert lines == {
        "grid::relax": 4,
        "mesh::relax": 12,
        "mesh::relax [OpenMP line 14]": 14,
        "smooth": 20,
        "smooth [OpenMP line 23]": 23,
        "smooth [OpenMP line 25]": 25,
        "MAIN__": 32,
        "finish": 43,
    }


def test_a_fortran_name_does_not_depend_on_what_was_sampled(empty):
    app = build(empty, "gfortran", "names_modules.f90", "-O0 -g0")
    [start] = [at for at, _, f in symbols.functions_in(str(app)) if f.symbol == "__grid_MOD_relax"]
    [[frame]] = symbols.resolve({module_of(app): {start}}, empty.folder, [])[
        module_of(app)
    ].values()
    assert frame.function.name == "grid::relax"


def test_selection_files_know_a_body_by_all_its_names(empty):
    app = build(empty, "g++", "names_regions.c", "-fopenmp")
    bodies = [f for _, _, f in symbols.functions_in(str(app)) if f.group == OPENMP_BODY_GROUP]
    lines_by_pattern = {
        "fill": {7},
        "void fill(int)": {7},
        "main": {17, 21, 24},
        "main._omp_fn.0": {17},
        "main._omp_fn.#": {17, 21, 24},
        "_ZL4filli._omp_fn.0": {7},
        "fill(int) [clone ._omp_fn.0]": {7},
        "main [OpenMP line 21]": {21},
        "other [OpenMP line 21]": set(),
        "_#": set(),
    }
    for pattern, lines in lines_by_pattern.items():
        for kind, is_kept in (("EXCLUDE", False), ("INCLUDE", True)):
            selection = select_file.parse(f"BEGIN_{kind}_LIST\n{pattern}\nEND_{kind}_LIST", "test")
            found = {f.line for f in bodies if selection.keeps(f.name, f.file, f.symbol) == is_kept}
            assert found == lines, pattern


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_discarded_code_does_not_cover_the_code_that_is_kept(empty, compiler, linker):
    need(compiler, f"ld.{linker}")
    statements = "\n".join(f"sink = {number};" for number in range(2000))
    source = f"volatile int sink;\nint main() {{ return sink; }}\nvoid unused() {{\n{statements}}}"
    (empty / "gc.c").write_text(source)
    flags = ["-g", "-O1", "-ffunction-sections", "-Wl,--gc-sections", f"-fuse-ld={linker}"]
    empty.run(compiler, *flags, "gc.c", "-o", "app")
    frames = [frame for stack in stacks_in(empty / "app").values() for frame in stack]
    assert {(frame.function.name, frame.line) for frame in frames if frame.file} == {("main", 2)}


@pytest.mark.parametrize(
    ("flags", "then", "lost", "left"),
    [
        ("-gsplit-dwarf", "", "app.dwo", "outer(long, int)"),
        ("", SHARED, "shared.debug", "outer(long, int)"),
        ("", SEPARATE, "app.debug", "[app]"),
    ],
)
def test_a_missing_or_stale_debug_file_is_noted(empty, flags, then, lost, left):
    build(empty, "gcc", "names_pieces.c", flags, then)
    stale = (empty / lost).read_bytes()
    app = build(empty, "g++", "inlined.cc", flags, then)
    for spoil in (lambda file: file.write_bytes(stale), os.remove):
        spoil(empty / lost)
        notes = []
        assert left in paths_of(stacks_in(app, notes))
        [note] = notes
        assert str(empty / lost) in note
        assert "inlined functions" in note


def test_a_debug_file_is_found_by_build_id(empty, monkeypatch):
    app = build(empty, "g++", "inlined.cc", "-Wl,--build-id=0xabcdef01")
    (empty / ".build-id" / "ab").mkdir(parents=True)
    empty.run("objcopy", "--only-keep-debug", "app", ".build-id/ab/cdef01.debug")
    empty.run("strip", "app")
    monkeypatch.setattr(debug_files, "DEBUG_ROOT", str(empty.folder))
    assert "outer(long, int) > inner(long)" in paths_of(stacks_in(app))


def test_a_kept_copy_finds_the_debug_file_beside_the_original(empty):
    app = build(empty, "g++", "inlined.cc", "", SEPARATE)
    before, module = stacks_in(app), module_of(app)
    (empty / "raw").mkdir()
    binaries.keep([str(app)], empty / "raw")
    app.unlink()
    assert symbols.resolve({module: set(before)}, empty / "raw", [])[module] == before


def test_a_library_has_public_names_and_stripped_code_has_none(empty):
    need("gcc")
    (empty / "lib.c").write_text(
        "volatile int sink;\n"
        "int __lib_fetch(void) { return sink; }\n"
        'int fetch(void) __attribute__((weak, alias("__lib_fetch")));\n'
        "static int hidden(void) { return sink * 3; }\n"
        "int last(void) { return hidden(); }\n"
    )
    empty.run("gcc", "-g", "-shared", "-fPIC", "lib.c", "-o", "lib.so")
    assert {"fetch", "hidden", "last"} <= paths_of(stacks_in(empty / "lib.so"))
    empty.run("strip", "lib.so")
    assert paths_of(stacks_in(empty / "lib.so")) == {"fetch", "[lib.so]", "last"}


def test_a_stub_is_named_after_its_function(empty):
    app = build(empty, "g++", "inlined.cc")
    assert "printf@plt" in paths_of(stacks_in(app, section=".plt"))


def test_aarch64_has_the_same_names(empty):
    need("clang", "ld.lld")
    flags = ["--target=aarch64-linux-gnu", "-g", "-O2", "-fPIC", "-shared", "-nostdlib"]
    (empty / "a.c").write_text(
        "int far(int);\n"
        "static int inner(int n) { return far(n) * 3; }\n"
        "int outer(int n) { return inner(n) + inner(2); }\n"
    )
    empty.run("clang", *flags, "-fuse-ld=lld", "a.c", "-o", "a.so")
    assert paths_of(stacks_in(empty / "a.so")) == {"outer", "outer > inner"}
    assert "far@plt" in paths_of(stacks_in(empty / "a.so", section=".plt"))


@pytest.mark.parametrize(
    ("compiler", "source", "form", "victim"),
    [
        ("g++", "inlined.cc", "lto", "app"),
        ("g++", "inlined.cc", "dwp4", "app.dwp"),
        ("g++", "inlined.cc", "zstd", "app"),
        ("clang", "names_regions.c", "plain", "app"),
        ("gfortran", "names_modules.f90", "dwarf4", "app"),
    ],
)
def test_damaged_files_never_raise(empty, compiler, source, form, victim):
    flags, then = FORMS[form]
    app = build(empty, compiler, source, f"-fopenmp {flags}", then)
    addresses = set(sorted(stacks_in(app))[::16])
    shutil.copy(empty / victim, empty / "sound")
    elf, chance = Elf(str(empty / "sound")), random.Random(1)
    parts = [(s.offset, s.size) for name, s in elf.by_name.items() if re.search("debug|sym", name)]
    headers = 64 * len(elf.sections)
    parts += [(0, 64), (len(elf.image) - headers, headers)]
    for _ in range(int(os.environ.get("DAMAGE_ROUNDS", "60"))):
        data = bytearray(elf.image)
        start, size = chance.choice(parts)
        for _ in range(chance.choice([1, 4, 30])):
            data[start + chance.randrange(size)] = chance.choice([0, 0xFF, chance.randrange(256)])
        (empty / victim).unlink()
        (empty / victim).write_bytes(data)
        symbols.resolve({module_of(app): addresses}, empty.folder, [])


def test_unknown_debug_information_leaves_the_symbols(empty):
    app = build(empty, "g++", "inlined.cc")
    data = bytearray(app.read_bytes())
    data[Elf(str(app)).by_name[".debug_info"].offset + 4] = 9  # the version
    app.unlink()
    app.write_bytes(data)
    notes = []
    assert {"main", "outer(long, int)"} <= paths_of(stacks_in(app, notes))
    assert "of an unknown kind" in notes[0]
