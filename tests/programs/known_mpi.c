/* Each rank: 1 barrier below setup; 20 barriers, and 20 messages of 64 bytes, below solve. */
#include <mpi.h>

#include "spin.h"

KEEP void setup(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  __asm__ volatile("");
}

KEEP void compute(void) { SPIN(0.01); }

KEEP void solve(int other) {
  double out[8] = {0}, in[8];
  for (int step = 0; step < 20; step++) {
    compute();
    MPI_Sendrecv(out, 8, MPI_DOUBLE, other, 0, in, 8, MPI_DOUBLE, other, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  setup();
  solve(1 - rank);
  MPI_Finalize();
}
