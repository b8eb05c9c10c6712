"""Loops whose nest, stride and carried values are known, on both processors."""

import tempfile
import time
from pathlib import Path

import capstone
import pytest
from harness import damaged, need
from hypothesis import given
from hypothesis import strategies as st

from taucmd.binary.machine import nests
from taucmd.binary.machine.aarch64 import AARCH64
from taucmd.binary.machine.x86 import X86
from taucmd.binary.program import Producer, Program
from taucmd.data.code import Carried
from taucmd.finishing.loops import builds
from taucmd.finishing.loops.routines import Routine
from taucmd.finishing.loops.shape import Shape
from taucmd.finishing.raw import Module

SOURCE = """
void nest(double *a, long n) {
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      a[i * 100 + j] += 1;
}
double dot(double *a, double *b, long n) {
  double sum = 0;
  for (long i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}
void prefix(double *a, long n) { for (long i = 1; i < n; i++) a[i] += a[i - 1]; }
void gather(double *a, int *at, long n) { for (long i = 0; i < n; i++) a[at[i]] *= 3; }
void scale(float *a) { for (int i = 0; i < 4096; i++) a[i] *= 3; }
void clip(double *a, long n) { for (long i = 0; i < n; i++) if (a[i] > 9) a[i] = a[i] * 3; }
void overlap(double *a, double *b, long n) { for (long i = 0; i < n; i++) a[i] = 3 * b[i]; }
int main(void) { return 0; }
"""


def routine_in(path, name):
    program = Program(str(path))
    symbol = program.symbols.around(program.symbols.start_of(name))[0]
    return Routine(Module(str(path), 0, 0), program, symbol.start, symbol.end)


@pytest.fixture(params=["gcc", "aarch64-linux-gnu-gcc"])
def built(request, empty):
    def routine(name, level):
        need(request.param)
        (empty / "loops.c").write_text(SOURCE)
        empty.run(request.param, "-g", level, "loops.c", "-o", "app")
        return routine_in(empty / "app", name)

    return routine


def innermost(routine):
    [cycle] = {each for each in nests.innermost_loops(routine.listing).values() if not each.inner}
    return Shape(routine, cycle)


def test_a_nest_and_its_stride(built):
    shape = innermost(routine := built("nest", "-O1"))
    assert shape.cycle.outer.outer is None
    assert {stream.stride.constant for stream in shape.streams.values()} == {800}
    assert [routine.source_of(each)[0].line for each in (shape.cycle.outer, shape.cycle)] == [3, 4]


@pytest.mark.parametrize(
    ("name", "level", "carried", "flops", "bits", "irregular"),
    [
        ("dot", "-O1", Carried.SUM, 2, 0, 0),
        ("prefix", "-O1", Carried.RECURRENCE, 1, 0, 0),
        ("prefix", "-O3", Carried.RECURRENCE, 1, 0, 0),
        ("gather", "-O1", Carried.NOTHING, 1, 0, 2),
        ("scale", "-O3", Carried.NOTHING, 4, 128, 0),
    ],
)
def test_bodies(built, name, level, carried, flops, bits, irregular):
    body = innermost(built(name, level)).body(set())
    found = body.carried, body.flops, body.vector_bits, body.irregular_accesses
    assert found == (carried, flops, bits, irregular)


@pytest.mark.parametrize(("level", "expected"), [("-O0", True), ("-O2", False)])
def test_unoptimized_code_is_known_without_its_flags(built, level, expected):
    assert built("nest", level).listing.is_unoptimized == expected


def test_a_store_that_not_every_pass_makes(built):
    assert innermost(built("clip", "-O1")).body(set()).has_conditional_stores
    assert not innermost(built("scale", "-O1")).body(set()).has_conditional_stores


def test_a_scalar_loop_knows_of_its_vector_version(built):
    routine = built("overlap", "-O3")
    loops = {each for each in nests.innermost_loops(routine.listing).values() if not each.inner}
    [scalar] = [each for each in loops if not Shape(routine, each).body(set()).vector_bits]
    frame, last = routine.source_of(scalar)
    assert routine.has_vector_twin(scalar, frame.file, range(frame.line, last + 1))
    assert not routine.has_vector_twin(scalar, frame.file, range(1, 3))


def test_a_pointer_that_is_kept_in_a_vector_register(empty):
    (empty / "loop.c").write_text(
        """__asm__(".type f, @function; f: movq %xmm9, %rdx; addsd (%rdx,%rsi), %xmm0;"
                   "add $8, %rsi; cmp %rdi, %rsi; jne f; ret; .size f, .-f");
        int main(void) { return 0; }"""
    )
    empty.run("gcc", "loop.c", "-o", "app")
    shape = innermost(routine_in(empty / "app", "f"))
    assert [stream.stride.constant for stream in shape.streams.values()] == [8]


def decoded(instruction_set, code):
    """Whatever instructions start at any of its bytes."""
    disassembler = capstone.Cs(*(getattr(capstone, n) for n in instruction_set.capstone_names))
    for start in range(len(code)):
        for _, _, mnemonic, operands in disassembler.disasm_lite(code[start:][:15], 0x1000, 1):
            yield f"{mnemonic} {operands}".rstrip()


@pytest.mark.parametrize("instruction_set", [X86, AARCH64], ids=["x86-64", "aarch64"])
@given(st.randoms(use_true_random=True))
def test_any_instruction_has_a_meaning(instruction_set, random):
    for text in decoded(instruction_set, random.randbytes(300)):
        meaning = instruction_set.meaning(text, random.random() < 0.5)
        assert meaning.flow == instruction_set.flow(text)[0], text
        assert meaning.flops == 0 or meaning.element_bits, text


REMARKS = b"""a.c:3:5: missed: couldn't vectorize loop
a.c:4:9: missed: not vectorized: control flow in loop.
--- !Analysis
DebugLoc: { File: a.c, Line: 3, Column: 5 }
Args:
  - String: 'loop not vectorized: it''s unsafe'
"""


@pytest.mark.parametrize("start", [0, REMARKS.index(b"---")], ids=["gcc", "clang"])
@given(st.data())
def test_damaged_remarks_give_a_reason_or_none(start, data):
    def reason(text):
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(text)
            producer = Producer("a.c", f"GNU C17 -fopt-info-vec-missed={file.name}")
            return builds.remark_on(producer, time.time(), "a.c", range(3, 5))

    assert reason(REMARKS[start:]) == ("it's unsafe" if start else "control flow in loop")
    assert "\n" not in reason(damaged(REMARKS[start:], data.draw))
