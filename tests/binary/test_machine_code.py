"""Loops whose nest, stride and carried values are known, on both processors."""

import pytest
from harness import need

from taucmd.binary.machine import nests
from taucmd.binary.program import Program
from taucmd.data.code import Carried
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
int main(void) { return 0; }
"""


@pytest.fixture(params=["gcc", "aarch64-linux-gnu-gcc"])
def built(request, empty):
    def routine(name, level):
        need(request.param)
        (empty / "loops.c").write_text(SOURCE)
        empty.run(request.param, "-g", level, "loops.c", "-o", "app")
        program = Program(path := str(empty / "app"))
        symbol = program.symbols.around(program.symbols.start_of(name))[0]
        return Routine(Module(path, 0, 0), program, symbol.start, symbol.end)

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
