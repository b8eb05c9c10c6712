"""C++'s operators, and allocators other than the C library's."""

import pytest

from taucmd.report import views
from taucmd.report.query import Query
from taucmd.runner import loading

OUTPUT = "caught after 2\nnull after 4\n"
LEAKS = [(30 + n, 1, 64 * (n + 1)) for n in range(8)]

LOADER = """#include <dlfcn.h>
int main(int count, char **paths) {
  int failed = 0;
  for (int i = 1; i < 2 * count - 1; i++) {
    void *library = dlopen(paths[(i + 1) / 2], RTLD_NOW);
    failed |= ((int (*)(void))dlsym(library, "run"))();
    dlclose(library);
  }
  return failed;
}
"""
POOL = """#include <cstdlib>
static char pool[1 << 16], *next = pool;
[[gnu::noipa]] void *operator new(std::size_t size) { return (next += size) - size; }
[[gnu::noipa]] void operator delete(void *, std::size_t) noexcept {}
extern "C" int run() {
  char *volatile one = new char;
  bool is_ours = one >= pool && one < next;
  delete one;
  return !is_ours;
}
int main() { return run(); }
"""


def leaks(shown):
    return sorted((s["line"], s["count"], s["bytes"]) for s in shown["memory"]["leaks"])


def source(work, name, text):
    (work / name).write_text(text)
    return work / name


@pytest.fixture(autouse=True)
def measurement(work):
    work.measure("--memory-alloc", "--heap-usage", "--mpi", "F")


@pytest.mark.parametrize("library", ["-lstdc++", "-ljemalloc", "-ltcmalloc", "-ltcmalloc_minimal"])
def test_each_form_of_new_is_counted_once(work, library):
    work.build("g++", "operators.cc", "-std=c++17", library)
    shown = work.trial("./app")
    assert (work.last.stdout, shown["notes"], leaks(shown)) == (OUTPUT, [], LEAKS)
    sites = shown["memory"]["allocations"]
    assert [s["count"] for s in sites if s["line"] in range(14, 26)] == [1] * 12


def test_new_in_a_static_link(work):
    work.instrument("g++", "operators.cc", "-std=c++17", "-static")
    shown = work.trial("./app")
    assert (work.last.stdout, shown["notes"], leaks(shown)) == (OUTPUT, [], LEAKS)


def test_each_library_that_a_c_program_loads_keeps_its_own_operators(work):
    work.build("gcc", source(work, "loader.c", LOADER))
    work.build("g++", "operators.cc", "-std=c++17", "-shared", "-fPIC", name="plain.so")
    work.build("g++", source(work, "pool.cc", POOL), "-shared", "-fPIC", name="pool.so")
    shown = work.trial("./app", "./plain.so", "./pool.so")
    assert work.last.stdout.startswith(OUTPUT)
    assert sum(size for line, _, size in leaks(shown) if line in range(30, 38)) == 2 * 2304


@pytest.mark.parametrize("library", ["jemalloc", "tcmalloc_minimal"])
@pytest.mark.parametrize("static", [False, True])
def test_an_allocator_in_the_executable_gets_a_note_and_no_leaks(work, library, static):
    if static:
        work.instrument("g++", "operators.cc", "-std=c++17", "-static", f"-l{library}")
    else:
        work.build("g++", "operators.cc", "-std=c++17", f"-l:lib{library}.a")
    shown = work.trial("./app")
    assert (work.last.stdout, leaks(shown)) == (OUTPUT, [])
    assert "app has a malloc of its own" in shown["notes"][0]


@pytest.mark.parametrize(
    ("library", "header", "statement", "name"),
    [
        ("jemalloc", "jemalloc/jemalloc.h", "dallocx(malloc(9), 0)", "dallocx"),
        ("tcmalloc", "gperftools/tcmalloc.h", "tc_free(malloc(9))", "tc_free"),
        ("jemalloc", "jemalloc/jemalloc.h", "free(mallocx(9, 0))", "mallocx"),
    ],
)
def test_an_allocators_own_api_gets_a_note_and_no_leaks(work, library, header, statement, name):
    text = f"#include <stdlib.h>\n#include <{header}>\nint main(void) {{ {statement}; }}"
    work.build("gcc", source(work, "a.c", text), "-O0", "-no-pie", f"-l{library}")
    shown = work.trial("./app")
    assert leaks(shown) == []
    [note] = shown["notes"]
    assert f"the program calls {name}," in note


def test_a_test_for_an_allocator_and_the_address_of_free_are_no_reason_for_a_note(work):
    text = (
        "#include <stdlib.h>\n__attribute__((weak)) void dallocx(void *, int);\n"
        "void (*volatile release)(void *); void *volatile kept;\n"
        "int main(void) { release = free; kept = malloc(9); return dallocx != NULL; }"
    )
    work.build("gcc", source(work, "a.c", text), "-fno-pie", "-no-pie")
    shown = work.trial("./app")
    assert (shown["notes"], leaks(shown)) == ([], [(4, 1, 9)])


def test_an_address_that_comes_again_was_freed(work):
    text = (
        "#include <stdlib.h>\nvoid __libc_free(void *);\nint main(void) {\n"
        "for (int i = 0; i < 9; i++) __libc_free(malloc(500));\nfree(malloc(500)); }"
    )
    work.build("gcc", source(work, "a.c", text), "-O0", "-fno-builtin")
    assert leaks(work.trial("./app")) == []


def test_static_linkage_beside_shared_libraries_gets_a_note(work):
    work.ask("application", "edit", "--linkage", "static")
    work.instrument("g++", "operators.cc", "-std=c++17")
    shown = work.trial("./app")
    assert (work.last.stdout, leaks(shown)) == (OUTPUT, [])
    assert "--linkage dynamic" in shown["notes"][0]


def test_a_programs_own_new_gets_a_note(work):
    work.build("g++", source(work, "pool.cc", POOL), "-Wl,--no-as-needed")
    shown = work.trial("./app")
    assert leaks(shown) == []
    assert "app has an operator new of its own" in shown["notes"][0]


def test_an_empty_view_advises_only_what_was_off(work):
    work.measure("--memory-alloc", "--callsite", "--mpi", "F")
    work.build("g++", "operators.cc", "-std=c++17", "-l:libjemalloc.a")
    work.trial("./app")
    work.ask("trial", "export", "--format", "archive")
    result = loading.load(work / "trial-0.zip")

    def text(view):
        return views.named(view).text(result, Query())

    assert text("memory").endswith("edit --heap-usage --track-memory-footprint")
    assert text("callsites") == "Nothing of this was seen, though the trial ran with --callsite."
    assert text("metrics").endswith("To do so: tau measurement edit --metrics TIME CPU_TIME")
