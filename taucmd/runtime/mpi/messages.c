/* Counting and tracing messages. */
#include "mpi/messages.h"

#include <pthread.h>

#include "core/label.h"
#include "core/store.h"
#include "mpi/ranks.h"

/* Until MPI says otherwise. */
bool tau_mpi_is_concurrent = true;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

void tau_mpi_lock(void) {
  if (tau_mpi_is_concurrent) pthread_mutex_lock(&mutex);
}

void tau_mpi_unlock(void) {
  if (tau_mpi_is_concurrent) pthread_mutex_unlock(&mutex);
}

struct tau_transfer tau_mpi_transfer(struct tau_ranks *ranks, int rank, int tag, double bytes) {
  return (struct tau_transfer){.peer = tau_world_rank(ranks, rank),
                               .tag = tag,
                               .communicator = tau_communicator_id(ranks),
                               .bytes = bytes};
}

static void count(tau_t thread, const char *event, const struct tau_transfer *transfer) {
  if (tau_mpi_reads_variables) tau_mpi_read_variables(thread);
  tau_count_event(thread, event, tau_mpi_counts_by_peer ? transfer->peer : TAU_NO_PEER,
                  transfer->bytes);
}

void tau_mpi_count_send(tau_t thread, struct tau_transfer *transfer) {
  static atomic_uint serial;
  count(thread, TAU_EVENT_OF(TAU_EVENT_SENT), transfer);
  if (!tau_mpi_traces) return;
  transfer->serial = ++serial;
  tau_trace_transfer(thread, TAU_VERB_SEND, transfer);
}

void tau_mpi_count_arrival(tau_t thread, const struct tau_transfer *transfer) {
  count(thread, TAU_EVENT_OF(TAU_EVENT_RECEIVED), transfer);
  if (tau_mpi_traces) tau_trace_transfer(thread, TAU_VERB_RECEIVE, transfer);
}

void tau_mpi_count_receive(tau_t thread, struct tau_ranks *ranks, const MPI_Status *status,
                           uint64_t posted) {
  /* MPI_PROC_NULL sent nothing; an inactive request's empty status has MPI_ANY_SOURCE. */
  if (status->MPI_SOURCE == MPI_PROC_NULL || status->MPI_SOURCE == MPI_ANY_SOURCE) return;
  int small;
  PMPI_Get_count(status, MPI_BYTE, &small);
  MPI_Count bytes = small;
  if (small == MPI_UNDEFINED) PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
  struct tau_transfer transfer =
      tau_mpi_transfer(ranks, status->MPI_SOURCE, status->MPI_TAG, (double)bytes);
  transfer.posted = posted;
  tau_mpi_count_arrival(thread, &transfer);
}

void tau_mpi_receive_is_unknown(int source) {
  static atomic_bool noted;
  if (source != MPI_PROC_NULL && !atomic_exchange(&noted, true)) tau_fact("mpi isendrecv", "1");
}

void tau_mpi_sent(tau_t thread, MPI_Comm comm, int destination, int tag, double bytes,
                  const MPI_Request *request) {
  if (destination == MPI_PROC_NULL) return;
  struct tau_transfer transfer = tau_mpi_transfer(tau_ranks_of(comm), destination, tag, bytes);
  tau_mpi_count_send(thread, &transfer);
  if (request && tau_mpi_traces) tau_mpi_follow_send(*request, transfer);
}

void tau_mpi_received(tau_t thread, MPI_Comm comm, const MPI_Status *status) {
  tau_mpi_count_receive(thread, tau_ranks_of(comm), status, 0);
}

void tau_mpi_moved(tau_t thread, const char *event, double bytes) {
  if (tau_mpi_reads_variables) tau_mpi_read_variables(thread);
  tau_count_event(thread, event, TAU_NO_PEER, bytes);
}

/* Those between two groups make other ranks wait than the same ones do in one, and are left out. */
void tau_mpi_collective(tau_t thread, MPI_Comm comm, int root, double bytes, bool joins_all) {
  int inter;
  if (PMPI_Comm_test_inter(comm, &inter) != MPI_SUCCESS || inter) return;
  struct tau_transfer transfer =
      tau_mpi_transfer(tau_ranks_of(comm), root < 0 ? 0 : root, joins_all, bytes);
  if (root < 0) transfer.peer = TAU_NO_PEER;
  tau_trace_transfer(thread, TAU_VERB_COLLECTIVE, &transfer);
}
