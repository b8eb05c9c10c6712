/* Every rank computes for 0.2 s in all, asks for its rank between short spells, and sends nothing. */
#include <mpi.h>

#include "spin.h"

KEEP void work(void) { SPIN(0.002); }

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  for (int step = 0, rank; step < 100; step++) {
    work();
    for (int i = 0; i < 500; i++) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Finalize();
}
