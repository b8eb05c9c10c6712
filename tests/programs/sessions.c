/* MPI 4 sessions. Rank 0 sends 10 messages of 800 bytes to rank 1 in each session, through a
 * communicator that numbers them in reverse. Usage: sessions alone|overlapping|beside_init. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static MPI_Session open_session(void) {
  MPI_Session session;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  return session;
}

static void exchange(MPI_Session session, const char *name) {
  MPI_Group world, reversed;
  MPI_Comm comm;
  double data[100] = {0};
  int rank;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
  MPI_Group_incl(world, 2, (int[]){1, 0}, &reversed);
  MPI_Comm_create_from_group(reversed, name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Comm_rank(comm, &rank);
  for (int i = 0; i < 10; i++) {
    if (rank == 1)
      MPI_Send(data, 100, MPI_DOUBLE, 0, 0, comm);
    else
      MPI_Recv(data, 100, MPI_DOUBLE, 1, 0, comm, MPI_STATUS_IGNORE);
    MPI_Barrier(comm);
  }
  if (rank == 0) puts(name);
  MPI_Comm_free(&comm);
  MPI_Group_free(&reversed);
  MPI_Group_free(&world);
}

int main(int argc, char **argv) {
  int beside_init = strcmp(argv[1], "beside_init") == 0;
  if (beside_init) MPI_Init(&argc, &argv);
  MPI_Session session = open_session();
  exchange(session, "first");
  if (strcmp(argv[1], "overlapping") == 0) {
    MPI_Session second = open_session();
    MPI_Session_finalize(&session);
    session = second;
    exchange(session, "second");
  }
  if (beside_init) {
    MPI_Finalize();
    exchange(session, "second");
  }
  MPI_Session_finalize(&session);
  return 0;
}
