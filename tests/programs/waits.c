/* Waits whose kind and cause are known, as the argument says. Each is 10 times 10 ms. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
static char large[1 << 22];

KEEP void culprit(void) {
  usleep(10000);
  __asm__("");
}

KEEP void common(void) {
  usleep(20000);
  __asm__("");
}

int main(int argc, char **argv) {
  int rank;
  MPI_Comm reversed, twin;
  MPI_Request requests[2];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  MPI_Comm_dup(reversed, &twin);
  for (int step = 0; step < 10; step++) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) culprit();
    if (!strcmp(argv[1], "sender")) { /* received in the other order than they are sent */
      if (rank == 1) MPI_Send(large, 1, MPI_BYTE, 1, 5, twin);
      if (rank == 1) MPI_Send(large, 2, MPI_BYTE, 1, 5, reversed);
      if (rank == 0) MPI_Irecv(large, 8, MPI_BYTE, MPI_ANY_SOURCE, 5, reversed, &requests[0]);
      if (rank == 0) MPI_Irecv(large + 8, 8, MPI_BYTE, 0, MPI_ANY_TAG, twin, &requests[1]);
      if (rank == 0) MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    } else if (!strcmp(argv[1], "receiver")) {
      if (rank == 0) MPI_Issend(large, sizeof large, MPI_BYTE, 1, 0, MPI_COMM_WORLD, requests);
      if (rank == 0) MPI_Wait(requests, MPI_STATUS_IGNORE);
      if (rank == 1) MPI_Recv(large, sizeof large, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (!strcmp(argv[1], "covered")) { /* rank 0 waits while rank 1 does what both do */
      common();
    } else if (!strcmp(argv[1], "polling")) {
      if (rank == 1) MPI_Send(large, 1, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
      if (rank == 0) MPI_Irecv(large, 1, MPI_BYTE, 1, 0, MPI_COMM_WORLD, requests);
      for (int done = rank; !done;) MPI_Test(requests, &done, MPI_STATUS_IGNORE);
    } else if (!strcmp(argv[1], "root")) {
      MPI_Bcast(large, 8, MPI_BYTE, 0, reversed);
    } else { /* a chain: rank 0 waits for rank 2, which waits for rank 1 */
      if (rank != 1) MPI_Recv(large, 1, MPI_BYTE, rank ? 1 : 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (rank != 0) MPI_Send(large, 1, MPI_BYTE, rank == 1 ? 2 : 0, 0, MPI_COMM_WORLD);
    }
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
