/* Calls that move a known number of bytes between two ranks. Usage: mpi_sizes CASE. */
#include <mpi.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD

static double out[64], in[64];
static int rank;

static void neighbors(void) {
  MPI_Comm line, graph, one_way;
  MPI_Request request;
  int counts[] = {3, 3}, places[] = {0, 3}, other = 1 - rank;
  MPI_Aint offsets[] = {0, 32};
  MPI_Datatype types[] = {MPI_SHORT, MPI_SHORT};
  MPI_Cart_create(WORLD, 1, (int[]){2}, (int[]){0}, 0, &line);
  MPI_Graph_create(WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, 0, &graph);
  MPI_Dist_graph_create_adjacent(WORLD, rank, &other, (int[]){1}, other, &other, (int[]){1},
                                 MPI_INFO_NULL, 0, &one_way);
  /* For both ranks together: 40 and 24 bytes. */
  MPI_Neighbor_allgather(out, 5, MPI_INT, in, 5, MPI_INT, line);
  MPI_Neighbor_allgatherv(out, 3, MPI_INT, in, counts, places, MPI_INT, line);
  /* 16, 48, 12 and 12. */
  MPI_Neighbor_alltoall(out, 2, MPI_INT, in, 2, MPI_INT, line);
  MPI_Neighbor_alltoallv(out, counts, places, MPI_DOUBLE, in, counts, places, MPI_DOUBLE, line);
  MPI_Neighbor_alltoallw(out, counts, offsets, types, in, counts, offsets, types, graph);
  MPI_Ineighbor_alltoallv(out, counts, places, MPI_INT, in, counts, places, MPI_INT, one_way,
                          &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  /* Rank 0 gets ints and rank 1 doubles: 24 and 48. */
  MPI_Datatype sent[] = {MPI_INT, MPI_DOUBLE}, got[] = {sent[rank], sent[rank]};
  MPI_Alltoallw(out, counts, (int[]){0, 32}, sent, in, counts, (int[]){0, 32}, got, WORLD);
}

static void atomics(void) {
  MPI_Win window;
  MPI_Request request;
  int *base, other = 1 - rank;
  MPI_Win_allocate(256, 4, MPI_INFO_NULL, WORLD, &base, &window);
  MPI_Win_lock_all(0, window);
  MPI_Get_accumulate(out, 5, MPI_INT, in, 5, MPI_INT, other, 0, 5, MPI_INT, MPI_SUM, window);
  MPI_Rget_accumulate(out, 0, MPI_INT, in + 8, 2, MPI_INT, other, 8, 2, MPI_INT, MPI_NO_OP, window,
                      &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Fetch_and_op(out, in + 16, MPI_LONG, other, 16, MPI_SUM, window);
  MPI_Fetch_and_op(out, in + 17, MPI_LONG, MPI_PROC_NULL, 16, MPI_SUM, window);
  MPI_Compare_and_swap(out, out + 1, in + 18, MPI_INT, other, 20, window);
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

/* Each rank: 3 nonblocking messages, 6 persistent ones, and one whose send is never waited for. */
static void requests(void) {
  MPI_Request all[4];
  MPI_Message message;
  int other = 1 - rank;
  MPI_Irecv(in, 1, MPI_INT, other, 1, WORLD, &all[0]);
  MPI_Irecv(in + 8, 2, MPI_INT, other, 2, WORLD, &all[1]);
  MPI_Isend(out, 2, MPI_INT, other, 2, WORLD, &all[2]);
  MPI_Issend(out, 1, MPI_INT, other, 1, WORLD, &all[3]);
  for (int i = 3; i >= 0; i--) MPI_Wait(&all[i], MPI_STATUS_IGNORE);

  MPI_Isend(out, 3, MPI_INT, other, 3, WORLD, &all[0]);
  MPI_Mprobe(other, 3, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Imrecv(in, 3, MPI_INT, &message, &all[1]);
  for (int done = 0; !done;) MPI_Testall(2, all, &done, MPI_STATUSES_IGNORE);

  for (int i = 0; i < 2; i++) {
    MPI_Recv_init(in + 8 * i, 4, MPI_INT, other, 4, WORLD, &all[i]);
    MPI_Send_init(out, 4, MPI_INT, other, 4, WORLD, &all[2 + i]);
  }
  for (int i = 0; i < 3; i++) {
    MPI_Startall(4, all);
    MPI_Waitall(4, all, MPI_STATUSES_IGNORE);
  }
  for (int i = 0; i < 4; i++) MPI_Request_free(&all[i]);

  MPI_Isend(out, 5, MPI_INT, other, 5, WORLD, &all[0]);
  MPI_Request_free(&all[0]);
  MPI_Recv(in, 5, MPI_INT, other, 5, WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(WORLD);
}

#if MPI_VERSION >= 4
static void persistent(void) {
  MPI_Request all[3], parts;
  int counts[] = {3, 3}, places[] = {0, 3};
  MPI_Allreduce_init(out, in, 5, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, &all[0]);
  MPI_Bcast_init_c(in + 8, 7, MPI_INT, 0, WORLD, MPI_INFO_NULL, &all[1]);
  MPI_Alltoallv_init(out, counts, places, MPI_INT, in + 16, counts, places, MPI_INT, WORLD,
                     MPI_INFO_NULL, &all[2]);
  if (rank == 0)
    MPI_Psend_init(out, 4, 8, MPI_DOUBLE, 1, 0, WORLD, MPI_INFO_NULL, &parts);
  else
    MPI_Precv_init(in + 32, 2, 16, MPI_DOUBLE, 0, 0, WORLD, MPI_INFO_NULL, &parts);
  for (int i = 0; i < 3; i++) {
    for (int j = 0; j < 3; j++) {
      MPI_Start(&all[j]);
      MPI_Wait(&all[j], MPI_STATUS_IGNORE);
    }
    MPI_Start(&parts);
    if (rank == 0) MPI_Pready_range(0, 3, parts);
    MPI_Wait(&parts, MPI_STATUS_IGNORE);
  }
  MPI_Wait(&parts, MPI_STATUS_IGNORE); /* It is not active, and so gets nothing. */
  MPI_Request_free(&parts);
  for (int j = 0; j < 3; j++) MPI_Request_free(&all[j]);
}

static void both_ways(void) {
  MPI_Request request;
  MPI_Isendrecv(out, 2, MPI_INT, 1 - rank, 0, in, 9, MPI_INT, 1 - rank, 0, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}
#endif

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  if (strcmp(argv[1], "neighbors") == 0) neighbors();
  if (strcmp(argv[1], "atomics") == 0) atomics();
  if (strcmp(argv[1], "requests") == 0) requests();
#if MPI_VERSION >= 4
  if (strcmp(argv[1], "persistent") == 0) persistent();
  if (strcmp(argv[1], "both_ways") == 0) both_ways();
#endif
  return MPI_Finalize();
}
