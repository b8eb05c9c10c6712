/* Each rank has 1 barrier below setup, and 20 below solve, at the same depth of the stack. */
#include <mpi.h>

#include "spin.h"

KEEP int exchange(void) { return MPI_Barrier(MPI_COMM_WORLD) + 1; }
KEEP int setup(void) { return exchange() + 1; }
KEEP int solve(void) { return exchange() + 2; }

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  setup();
  for (int i = 0; i < 20; i++) solve();
  MPI_Finalize();
}
