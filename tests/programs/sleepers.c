/* In each of 5 steps, `work` takes 1 ms on rank 0 and 100 ms on rank 1, however busy the machine.
 * Rank 0 waits for it. Then quick messages go both ways, which ties the ranks' clocks closely. */
#include <mpi.h>
#include <unistd.h>

__attribute__((noinline)) int work(int rank) { return usleep(rank ? 100000 : 1000) + 1; }

int main(int argc, char **argv) {
  int rank, word = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int step = 0; step < 5; step++) {
    work(rank);
    for (int turn = 0; turn < 20; turn++)
      if (turn % 2 != rank) {
        /* TAU's traces count microseconds. A reply in the same one would contradict its message. */
        for (volatile int i = 0; i < 20000; i++) {}
        MPI_Send(&word, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD);
      } else {
        MPI_Recv(&word, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      }
  }
  MPI_Finalize();
}
