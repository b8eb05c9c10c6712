/* MPI and OpenMP. In each of 20 steps, `prepare` runs alone for 10 ms, and then thread N of a
 * parallel region spends (N + 1) * 10 ms in `work`. Build with -fopenmp. An argument gives
 * another number of steps. */
#include <mpi.h>
#include <omp.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline))
#define SPIN(seconds)                                                                              \
  for (double end = omp_get_wtime() + (seconds); omp_get_wtime() < end;)                           \
    for (volatile int i = 0; i < 20000; i++) continue

KEEP void prepare(void) { SPIN(0.01); }
KEEP void work(int share) { SPIN(0.01 * share); }

int main(int argc, char **argv) {
  int provided, steps = argc > 1 ? atoi(argv[1]) : 20;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  for (int step = 0; step < steps; step++) {
    prepare();
#pragma omp parallel num_threads(2)
    work(omp_get_thread_num() + 1);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
