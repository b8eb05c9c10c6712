import pytest


@pytest.mark.parametrize("arch", ["native", "generic"])
def test_two_callers_at_one_depth_keep_their_own_calls(work, mpi, arch):
    if arch == "generic":
        work.ask("target", "edit", "--arch", arch)
    work.build(mpi[0], "two_callers.c")
    paths = work.trial(*mpi[1], "./app").paths()
    calls = [
        paths[f"main > {name} > exchange > MPI_Barrier"]["calls"] for name in ("setup", "solve")
    ]
    assert calls == [2, 40]


@pytest.mark.quiet
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_coroutine_has_its_own_timers(work, compiler):
    work.measure("--compiler-inst", "--mpi", "F")
    work.instrument(compiler, "coroutines.c")
    shown = work.trial("./app")
    paths = shown.paths()
    for path, seconds in (("heavy", 0.3), ("light", 0.1), ("main > afterwards", 0.05)):
        assert paths[path]["inclusive"] == pytest.approx(seconds, rel=0.2)
        assert paths[path]["calls"] == 1
    assert not any("heavy" in path and "light" in path for path in paths)
    assert "[outer frames]" not in shown.names()
    assert not any("stacks" in note for note in shown["notes"])


UNSEEN_SWITCH = """#include <stdlib.h>
#include <ucontext.h>
static char stack[1 << 20];
static void body(void) { exit(0); }
int main(void) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&context, body, 0);
  setcontext(&context);
}
"""


def test_another_way_to_switch_stacks_gets_a_note(work):
    work.measure("--compiler-inst", "--mpi", "F")
    (work / "switch.c").write_text(UNSEEN_SWITCH)
    work.tau("gcc", "switch.c", "-o", "app")
    assert any("did not switch to by swapcontext" in note for note in work.trial("./app")["notes"])
