import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taucmd.builder.compile_line import CompileLine, split_response_file
from taucmd.builder.compiler_names import is_compiler
from taucmd.toolchain import c_header


@pytest.mark.parametrize(
    ("line", "product"),
    [
        ("-o x.c", "nothing"),
        ("-MF deps.d -M a.c", "text"),
        ("--showme:link", "nothing"),
        ("-MD -c a.c", "objects"),
        ("all.hpp", "objects"),
        ("-x c -", "executable"),
        ("-L . -lmain", "executable"),
        ("-shared a.o", "library"),
    ],
)
def test_what_a_line_makes(line, product):
    assert CompileLine(line.split()).product == product


@given(st.lists(st.text("ab '\"\\\n\té", min_size=1)), st.sampled_from(["", "'", '"']))
def test_response_files_give_back_their_words(words, quote):
    escaped = (quote + re.sub(r"""([\s'"\\])""", r"\\\1", word) + quote for word in words)
    assert split_response_file(" \r\n".join(escaped)) == words


def test_a_response_file_that_names_itself_ends(tmp_path):
    (tmp_path / "loop").write_text(f"-c @{tmp_path}/loop")
    assert CompileLine([f"@{tmp_path}/loop"]).product == "objects"


def test_compilers_are_told_from_programs():
    assert all(map(is_compiler, ["g++-12", "/x/mpif90.mpich", "aarch64-linux-gnu-gcc"]))
    assert not any(map(is_compiler, ["./cc-test", "hpcc", "./gcc.sh", "cache"]))


TYPES = st.sampled_from(
    ["int", "const void *", "MPI_Comm", "char ***", "unsigned long", "MPI_Op *"]
)


@given(st.lists(st.tuples(TYPES, st.sampled_from(["", "n"]), st.sampled_from(["", "[]", "[][3]"]))))
def test_parameters_keep_their_types_named_or_not(parameters):
    listed = ",\n ".join(f"{kind} {name}{shape}" for kind, name, shape in parameters) or "void"
    header = f"""# 1 "mpi.h"\ntypedef int MPI_Handler(int);
        __attribute__((visibility("default"))) int MPI_It({listed}) __attribute__((x("a; (b")));
        int PMPI_It({listed});"""
    [function] = c_header.parse(header, "MPI_")
    expected = [f"{kind}a{index}{shape}" for index, (kind, _, shape) in enumerate(parameters)]
    assert ["".join(p.split()) for p in function.parameters] == [
        "".join(e.split()) for e in expected
    ]
