/* `threads`: two threads of each rank exchange 500 messages of 8 bytes. `paths`: one call site is
 * reached by two callers with equal frames. `abort`: rank 1 aborts after its work.
 * `killed`: rank 1 is killed after its work, and rank 0 waits for it.
 * `polls`: rank 0 works, then tests for a message until rank 1 has worked for longer. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "spin.h"

static int rank;
static volatile int sink;

static void *exchange(void *tag) {
  for (int i = 0; i < 500; i++) {
    double in, out = 0;
    MPI_Request requests[2];
    MPI_Irecv(&in, 1, MPI_DOUBLE, MPI_ANY_SOURCE, *(int *)tag, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&out, 1, MPI_DOUBLE, 1 - rank, *(int *)tag, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  return NULL;
}

KEEP void meet(void) { sink += MPI_Barrier(MPI_COMM_WORLD); }
KEEP void north(void) { meet(), sink += 1; }
KEEP void south(void) { meet(), sink += 2; }
KEEP void work(void) { SPIN(0.2); }

KEEP void await(void) {
  long message = 0, tests = 0;
  int done = 0;
  MPI_Request request;
  work();
  if (rank == 1) {
    work(), work(), work(), work();
    MPI_Send(&message, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
    return;
  }
  MPI_Irecv(&message, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD, &request);
  double start = cpu_seconds();
  for (; !done; tests++) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
  printf("%ld %f\n", tests, cpu_seconds() - start);
}

int main(int argc, char **argv) {
  int provided, tags[2] = {1, 2};
  pthread_t threads[2];
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (!strcmp(argv[1], "threads")) {
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, exchange, &tags[i]);
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  }
  for (int i = 0; !strcmp(argv[1], "paths") && i < 30; i++) (i % 3 ? north : south)();
  if (!strcmp(argv[1], "polls")) await();
  if (!strcmp(argv[1], "abort")) {
    work();
    meet();
    if (rank == 1) MPI_Abort(MPI_COMM_WORLD, 5);
    meet();
  }
  if (!strcmp(argv[1], "killed")) {
    work();
    meet();
    if (rank == 1) raise(SIGKILL);
    meet();
  }
  MPI_Finalize();
}
