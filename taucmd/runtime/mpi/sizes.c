/* The bytes that a call's counts and datatypes stand for. */
#include "mpi/messages.h"

double tau_mpi_bytes(MPI_Count count, MPI_Datatype type) {
  MPI_Count size = 0;
  /* With no elements, the type is allowed to be null. */
  if (count > 0 && type != MPI_DATATYPE_NULL) PMPI_Type_size_x(type, &size);
  return (double)count * (double)size;
}

static MPI_Count count_at(struct tau_blocks blocks, int index) {
  if (blocks.width == sizeof(int)) return ((const int *)blocks.counts)[index];
  return ((const MPI_Count *)blocks.counts)[index];
}

static double block_bytes(struct tau_blocks blocks, int index) {
  return tau_mpi_bytes(count_at(blocks, index), blocks.types ? blocks.types[index] : blocks.type);
}

static double first_blocks_bytes(struct tau_blocks blocks, int count) {
  double total = 0;
  for (int i = 0; i < count; i++) total += block_bytes(blocks, i);
  return total;
}

double tau_mpi_own_bytes(MPI_Comm comm, struct tau_blocks blocks) {
  int rank;
  PMPI_Comm_rank(comm, &rank);
  return block_bytes(blocks, rank);
}

double tau_mpi_total_bytes(MPI_Comm comm, struct tau_blocks blocks) {
  int inter, peers;
  PMPI_Comm_test_inter(comm, &inter);
  (inter ? PMPI_Comm_remote_size : PMPI_Comm_size)(comm, &peers);
  if (blocks.types) return first_blocks_bytes(blocks, peers);
  /* One datatype: ask MPI for its size once, not once for each of many ranks. */
  MPI_Count total = 0;
  for (int i = 0; i < peers; i++) total += count_at(blocks, i);
  return tau_mpi_bytes(total, blocks.type);
}

/* Each dimension has two blocks. Nothing comes from beyond an edge that does not wrap around. */
static double grid_bytes(MPI_Comm comm, struct tau_blocks blocks) {
  int dimensions, below, above;
  double total = 0;
  PMPI_Cartdim_get(comm, &dimensions);
  for (int i = 0; i < dimensions; i++) {
    PMPI_Cart_shift(comm, i, 1, &below, &above);
    if (below != MPI_PROC_NULL) total += block_bytes(blocks, 2 * i);
    if (above != MPI_PROC_NULL) total += block_bytes(blocks, 2 * i + 1);
  }
  return total;
}

double tau_mpi_neighbor_bytes(MPI_Comm comm, struct tau_blocks blocks) {
  int topology, rank, sources = 0, destinations, weighted;
  PMPI_Topo_test(comm, &topology);
  if (topology == MPI_CART) return grid_bytes(comm, blocks);
  if (topology == MPI_GRAPH) {
    PMPI_Comm_rank(comm, &rank);
    PMPI_Graph_neighbors_count(comm, rank, &sources);
  } else if (topology == MPI_DIST_GRAPH) {
    PMPI_Dist_graph_neighbors_count(comm, &sources, &destinations, &weighted);
  }
  return first_blocks_bytes(blocks, sources);
}
