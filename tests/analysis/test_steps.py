"""Windows and time steps of real runs. The program has a set-up and then 24 steps."""

import os
import random

import pytest
from harness import PROGRAMS, need

from taucmd.finishing import raw

MARKED_FORTRAN = """program marked
  use {module}
  integer :: step, error
  call mpi_init(error)
  do step = 1, 30
    if (step == 6) call mpi_pcontrol(1)
    call mpi_barrier(mpi_comm_world, error)
    if (step == 17) call mpi_pcontrol(0)
  end do
  call mpi_finalize(error)
end
"""
LAMMPS_GAS = """units lj
lattice sc 0.8
region all block 0 14 0 14 0 14
create_box 1 all
create_atoms 1 box
mass 1 1
velocity all create 2 1
pair_style lj/cut 2.5
pair_coeff * * 1 1
neigh_modify every 12 delay 0 check no
fix move all nve
thermo 30
run 150
"""
DYNAMIC_CHECKPOINTS = """#include <TAU.h>
#include "spin.h"
int main(void) {
  for (int step = 1; step <= 30; step++) {
    TAU_START("step");
    SPIN(0.01);
    if (step % 10 == 5) {
      TAU_DYNAMIC_TIMER_START("save");
      SPIN(0.2);
      TAU_DYNAMIC_TIMER_STOP("save");
    }
    TAU_STOP("step");
  }
}
"""


def run(work, kind, **options):
    work.build("mpicc", "stepping.c")
    return work.trial("mpirun", "-np", "1", "./app", kind, **options)


def raw_file_of(work, kind):
    """Runs a trial, and keeps the raw file of its rank."""
    work.build("mpicc", "stepping.c")
    keeping = "cp $(ls -S $(find .tau -name '*.tauraw') | head -1) kept.tauraw"
    work.trial("sh", "-c", f"mpirun -np 1 ./app {kind}; {keeping}")
    return work / "kept.tauraw"


def finding(shown, kind):
    [found] = [each for each in shown["findings"] if each["kind"] == kind]
    return found


def test_a_call_that_is_only_between_steps_leaves_none_out(work):
    assert len(run(work, "between")["steps"]) == 24
    assert work.show("--steps", "24").function("advance")["inclusive"] > 0.03
    assert len(work.show("--step-at", "MPI_Barrier")["steps"]) == 23
    assert len(run(work, "halves")["steps"]) == 24


@pytest.mark.quiet
def test_a_part_in_which_one_rank_only_waits_for_the_other(work):
    work.build("mpicc", "stepping.c")
    shown = work.trial("mpirun", "-np", "2", "./app", "late")
    assert finding(shown, "slow_steps")["try"].endswith("--steps 12-13")
    assert finding(work.show("--steps", "12-13"), "load_imbalance")["function"] == "checkpoint"

    apart = work.show("--steps", "13")
    assert any("out of step" in note for note in apart["notes"])
    assert (apart["efficiency"], "mpi_wait" in apart.kinds()) == (None, False)

    start = shown["steps"][12]["start"]
    inside = work.show("--window", f"{start + 0.2},{start + 0.4}")["efficiency"]
    assert inside["load_balance"] == pytest.approx(0.5, abs=0.05)


def test_steps_are_counted_and_narrow_the_profile(work):
    shown = run(work, "steady")
    assert [step["number"] for step in shown["steps"]] == list(range(1, 25))
    assert "24 steps in" in work.ask("trial", "show", "--view", "steps").stdout

    some = work.show("--steps", "5-14")
    assert some.calls("MPI_Barrier") == 10
    assert "relax" in some.names()
    assert "prepare" not in some.names()

    comparing = ("trial", "compare", "0", "0", "--steps", "5-99")
    note = f"Of each run, this is only steps 5 to {len(shown['steps'])} of {len(shown['steps'])}."
    work.ask(*comparing, "--html", "page.html")
    assert note in work.ask(*comparing).stdout
    assert f'"{note}"' in (work / "page.html").read_text()
    assert work.json(*comparing)["note"] == note

    later = work.show("--window", f"{shown['steps'][2]['start']},")
    assert "prepare" not in later.names()
    assert {"prepare", "relax"} <= {each["function"] for each in shown["timeline"]}

    inside = work.show("--within", "prepare")
    assert "prepare" in inside.names()
    assert "relax" not in inside.names()

    assert "24 steps" in work.refuse("trial", "show", "--steps", "30-40", status=2)
    assert "FROM,TO" in work.refuse("trial", "show", "--window", "soon", status=2)
    assert "only sampled" in work.refuse("trial", "show", "--step-at", "relax")


def test_a_solvers_iterations_are_not_the_steps_but_can_be_asked_for(work):
    assert len(run(work, "solver")["steps"]) == 24
    assert len(work.show("--step-at", "MPI_Barrier=288")["steps"]) == 288
    assert "these counts: 288" in work.refuse("trial", "show", "--step-at", "MPI_Barrier=7")


@pytest.mark.parametrize("ranks", ["1", "2"])
def test_lammps_has_its_own_steps_and_not_its_outputs_or_its_neighbour_lists(work, ranks):
    need("lmp")
    (work / "gas").write_text(LAMMPS_GAS)
    work.ask("target", "edit", "--mpi-cc", "mpicc.openmpi")
    shown = work.trial("mpirun.openmpi", "-np", ranks, "lmp", "-log", "none", "-in", "gas")
    assert "for 150 steps" in work.last.stdout
    assert len(shown["steps"]) == 150
    assert len(work.show("--step-at", "MPI_Wtime=5")["steps"]) == 5


def test_no_steps_are_invented(work):
    assert run(work, "silent")["steps"] == []
    assert "No time steps were found" in work.ask("trial", "show", "--view", "steps").stdout


def test_pcontrol_marks_the_part_to_measure(work):
    shown = run(work, "marked")
    assert shown.calls("MPI_Barrier") == 10
    assert "prepare" not in shown.names()


@pytest.mark.parametrize("module", ["mpi", "mpi_f08"])
def test_pcontrol_in_fortran(work, module):
    (work / "marked.f90").write_text(MARKED_FORTRAN.format(module=module))
    work.run("mpif90", "marked.f90", "-o", "app")
    assert work.trial("mpirun", "-np", "1", "./app").calls("MPI_Barrier") == 12


def test_a_long_run_is_thinned_and_keeps_its_counts_in_an_archive(work):
    [axis, *_] = raw.read(raw_file_of(work, "long")).axes.values()
    assert sum(len(piece) for series in axis.pieces for piece in series) < 1_000_000
    assert axis.counts[2] < 60_000  # its marks
    work.ask("trial", "export", "0", "--format", "archive")
    assert "60,000 steps in" in work.ask("trial", "show", "trial-0.zip", "--view", "steps").stdout
    some = work.show("trial-0.zip", "--steps", "10001-30000")
    assert len(some["steps"]) == pytest.approx(20_000, abs=32)  # Neighbours share an entry.
    # A slice that an edge cuts is shared out. It lasts one sample, and so has at most 250 steps.
    assert some.calls("MPI_Barrier") == pytest.approx(20_000, abs=2 * 250)


def test_steps_narrow_a_trace_and_a_counter(work):
    work.measure("--sample", "--trace", "--metrics", "TIME,CPU_TIME")
    run(work, "steady")
    some = work.show("--steps", "5-14", "--metric", "CPU_TIME")
    assert some.function("relax")["exclusive"] == pytest.approx(0.2, rel=0.15)
    assert "prepare" not in some.names()
    path = work.ask("trial", "show", "--steps", "5-14", "--view", "critical-path").stdout
    assert "relax" in path
    assert "prepare" not in path


def test_a_damaged_time_axis_is_survived(work):
    path, draw = raw_file_of(work, "steady"), random.Random(1)
    whole = path.read_bytes()
    axis = max(raw.read(path).axes.values(), key=lambda axis: axis.counts[2])  # the main thread's
    starts = [whole.index(series[0]) for series in axis.pieces]
    for _ in range(20):
        data = bytearray(whole)
        for start in draw.choices(starts, k=4):
            data[start + draw.randrange(500)] = draw.randrange(256)
        path.write_bytes(data)
        options = draw.choice([(), ("--view", "timeline"), ("--view", "steps"), ("--steps", "2-9")])
        assert work.ask("trial", "show", path, *options, status=None).returncode in (0, 1, 2)


def test_the_steps_survive_a_kill(work):
    assert len(run(work, "killed", status=None)["steps"]) == 20


@pytest.mark.quiet
def test_drift_names_the_function_that_grows(work):
    assert finding(run(work, "growing"), "drift")["function"] == "search"


@pytest.mark.quiet
def test_a_slow_step_is_named_with_its_cause(work):
    shown = run(work, "checkpoint")
    slow = finding(shown, "slow_steps")
    assert slow["function"] == "checkpoint"
    assert 12 in slow["evidence"]["steps"]
    assert "drift" not in shown.kinds()


@pytest.mark.quiet
def test_a_dynamic_timer_is_one_cause(work):
    work.measure("--source-inst", "manual", "--sample", "--mpi", "F")
    (work / "saving.c").write_text(DYNAMIC_CHECKPOINTS)
    work.instrument("gcc", work / "saving.c", f"-I{PROGRAMS}")
    assert "The cause is save, which" in finding(work.trial("./app"), "slow_steps")["text"]


def test_within_does_not_blame_mpi_for_shared_cores(work):
    work.build("mpicc", "stepping.c")
    one_core = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
    work.trial("mpirun", "-np", "2", *one_core, "./app", "solver")
    inside = work.show("--within", "solve")
    assert any("waited for a core" in note for note in inside["notes"])
    assert not [each for each in inside["findings"] if "MPI" in each["text"] and each["saving"]]
