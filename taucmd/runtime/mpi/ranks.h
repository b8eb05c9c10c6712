/* From a communicator's ranks to the world's. */
#ifndef TAU_MPI_RANKS_H
#define TAU_MPI_RANKS_H

#include "mpi/messages.h"

extern TAU_HIDDEN bool tau_mpi_counts_by_peer; /* --comm-matrix */

void tau_ranks_start(void);

/* NULL where no translation is needed. A hold keeps the table past MPI_Comm_free. */
struct tau_ranks *tau_ranks_of(MPI_Comm comm);
struct tau_ranks *tau_ranks_hold(struct tau_ranks *ranks);
void tau_ranks_release(struct tau_ranks *ranks);

/* TAU_NO_PEER if peers are not wanted, or for a process outside our world. */
int tau_world_rank(struct tau_ranks *ranks, int rank);

/* The same number on all its ranks, and most likely on no other communicator. */
uint32_t tau_communicator_id(const struct tau_ranks *ranks);

/* Gives the transfer its serial. */
void tau_mpi_count_send(tau_t thread, struct tau_transfer *transfer);
void tau_mpi_count_arrival(tau_t thread, const struct tau_transfer *transfer);
void tau_mpi_count_receive(tau_t thread, struct tau_ranks *ranks, const MPI_Status *status,
                           uint64_t posted);
struct tau_transfer tau_mpi_transfer(struct tau_ranks *ranks, int rank, int tag, double bytes);
void tau_mpi_follow_send(MPI_Request request, struct tau_transfer transfer);

/* MPI_T's performance variables. They are read when it is time to, if there are any. */
extern TAU_HIDDEN bool tau_mpi_reads_variables;
void tau_mpi_set_controls(void);
void tau_mpi_start_variables(void);
void tau_mpi_read_variables(tau_t thread);
void tau_mpi_stop_variables(tau_t thread);

/* Guards the state that threads share, under MPI_THREAD_MULTIPLE. Never held during a call that
 * can block. */
void tau_mpi_lock(void);
void tau_mpi_unlock(void);

#endif
