/* A set-up, and then 24 steps that each end in a barrier. The argument picks what goes wrong. */
#include <mpi.h>
#include <signal.h>
#include <string.h>

#include "spin.h"

#define STEPS 24

KEEP void prepare(void) { SPIN(0.3); }
KEEP void relax(void) { SPIN(0.02); }
KEEP void advance(void) { SPIN(0.06); }
KEEP void search(int step) { SPIN(0.005 * step); }
KEEP void checkpoint(void) { SPIN(0.6); }

/* More steps than the time axis can mark one by one. */
KEEP int run_long(void) {
  for (int step = 0; step < 60000; step++) {
    for (double end = cpu_seconds() + 0.00002; cpu_seconds() < end;) continue;
    MPI_Barrier(MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}

KEEP void solve(int iterations) {
  for (int i = 0; i < iterations; i++) {
    MPI_Wtime();
    SPIN(0.002);
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

/* The solver makes more calls than the step around it, and a varying number of them. */
KEEP int run_solver(void) {
  for (int step = 1; step <= STEPS; step++) {
    solve(10 + step % 3 * 2);
    MPI_Bcast(&step, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  return MPI_Finalize();
}

int main(int count, char **words) {
  MPI_Init(&count, &words);
  const char *kind = words[1];
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  prepare();
  if (!strcmp(kind, "long")) return run_long();
  if (!strcmp(kind, "solver")) return run_solver();
  if (!strcmp(kind, "marked")) MPI_Pcontrol(1);
  for (int step = 1; step <= STEPS; step++) {
    if (!strcmp(kind, "late")) { /* Rank 1 is held up before step 13, which rank 0 has begun. */
      MPI_Barrier(MPI_COMM_WORLD);
      advance();
      if (rank == 1 && step == 12) checkpoint();
      continue;
    }
    if (!strcmp(kind, "between")) {
      if (step > 1) MPI_Barrier(MPI_COMM_WORLD);
      advance();
      continue;
    }
    if (!strcmp(kind, "halves")) {
      advance();
      MPI_Barrier(MPI_COMM_WORLD);
      advance();
      continue;
    }
    relax();
    if (!strcmp(kind, "growing")) search(step);
    if (!strcmp(kind, "checkpoint") && step == 12) checkpoint();
    if (strcmp(kind, "silent")) MPI_Barrier(MPI_COMM_WORLD);
    if (!strcmp(kind, "marked") && step == 10) MPI_Pcontrol(0);
    if (!strcmp(kind, "killed") && step == 20) raise(SIGKILL);
  }
  MPI_Finalize();
}
