/* What the generated wrappers call to count messages. taucmd/features/mpi/table.py says which
 * wrapper calls what. All but the claims run after the MPI call, and only if it succeeded, so no
 * bad handle reaches MPI through us. */
#ifndef TAU_MPI_MESSAGES_H
#define TAU_MPI_MESSAGES_H

#include <mpi.h>

#include "core/events.h"
#include "core/files.h"
#include "core/library.h"

typedef struct tau_thread *tau_t;

void tau_mpi_starting(void);
void tau_mpi_started(void);
void tau_mpi_finalizing(tau_t thread);
void tau_mpi_aborting(int code);
#ifdef MPI_SESSION_NULL
void tau_mpi_session_started(MPI_Session session);
void tau_mpi_session_finalizing(tau_t thread, MPI_Session session);
#endif

double tau_mpi_bytes(MPI_Count count, MPI_Datatype type);
/* `request` is NULL for a blocking send. */
void tau_mpi_sent(tau_t thread, MPI_Comm comm, int destination, int tag, double bytes,
                  const MPI_Request *request);
void tau_mpi_received(tau_t thread, MPI_Comm comm, const MPI_Status *status);
/* Has the report say that a receive from `source` is not counted. */
void tau_mpi_receive_is_unknown(int source);
void tau_mpi_moved(tau_t thread, const char *event, double bytes);

/* These two are called only while tracing. `root` is -1 where there is none. */
extern TAU_HIDDEN bool tau_mpi_traces;
void tau_mpi_collective(tau_t thread, MPI_Comm comm, int root, double bytes, bool joins_all);
void tau_mpi_created(MPI_Comm comm);

/* The buffer of a collective that has a count for each peer, and perhaps a datatype for each. */
struct tau_blocks {
  const void *counts;
  size_t width; /* of one count */
  MPI_Datatype type;
  const MPI_Datatype *types; /* NULL if all have `type` */
};
#define TAU_BLOCKS(counts, datatype)                                                               \
  (struct tau_blocks) { counts, sizeof *counts, .type = datatype }
#define TAU_TYPED_BLOCKS(counts, datatypes)                                                        \
  (struct tau_blocks) { counts, sizeof *counts, .types = datatypes }

/* This rank's block; the blocks of all ranks; those that come from its neighbours. */
double tau_mpi_own_bytes(MPI_Comm comm, struct tau_blocks blocks);
double tau_mpi_total_bytes(MPI_Comm comm, struct tau_blocks blocks);
double tau_mpi_neighbor_bytes(MPI_Comm comm, struct tau_blocks blocks);

void tau_mpi_opened(MPI_File handle, const char *name);
/* `status` is that of a blocking read, or NULL. */
void tau_mpi_file_moved(tau_t thread, MPI_File handle, enum tau_direction direction, double bytes,
                        const MPI_Status *status);

/* Requests are followed from where they are made to where they complete. */
void tau_mpi_posted(tau_t thread, MPI_Request request, MPI_Comm comm, bool persistent);
void tau_mpi_prepared_send(MPI_Request request, MPI_Comm comm, int destination, int tag,
                           double bytes);
void tau_mpi_prepared_partitions(MPI_Request request, MPI_Comm comm, int source, int tag,
                                 double bytes);
void tau_mpi_prepared_collective(MPI_Request request, const char *event, double bytes);
void tau_mpi_start(tau_t thread, int count, const MPI_Request *requests);
void tau_mpi_forget(MPI_Request request);

/* Matched probes: a message handle stands for its communicator until it is received. */
struct tau_ranks;
void tau_mpi_probed(MPI_Message message, MPI_Comm comm);
struct tau_ranks *tau_mpi_take_message(MPI_Message message);
void tau_mpi_received_message(tau_t thread, struct tau_ranks *ranks, const MPI_Status *status);
void tau_mpi_posted_message(tau_t thread, MPI_Request request, struct tau_ranks *ranks);

/* The requests that we follow, among those of one wait or test. Where threads call MPI at once they
 * are claimed before the call, because once one completes MPI may give its handle to another
 * thread. Elsewhere that is put off until one has completed, which in a test is rare. */
#define TAU_FEW_REQUESTS 32
struct tau_claims {
  int count;   /* 0 if none is followed */
  int put_off; /* how many of `handles` are yet to be claimed */
  MPI_Request handles[TAU_FEW_REQUESTS];
  struct tau_request **requests, *few_requests[TAU_FEW_REQUESTS];
  MPI_Status *own_statuses, few_statuses[TAU_FEW_REQUESTS];
};

extern TAU_HIDDEN bool tau_mpi_is_concurrent;
void tau_mpi_claim_now(struct tau_claims *claims, int count, const MPI_Request *requests);

/* Returns the statuses to pass to MPI: ours, if the program ignores them and we may need them. */
TAU_INLINE MPI_Status *tau_mpi_claim(struct tau_claims *claims, int count,
                                     const MPI_Request *requests, MPI_Status *statuses,
                                     bool ignored) {
  if (tau_mpi_is_concurrent || count <= 0 || count > TAU_FEW_REQUESTS || !requests) {
    tau_mpi_claim_now(claims, count, requests);
    return claims->count && ignored ? claims->own_statuses : statuses;
  }
  claims->put_off = count;
  for (int i = 0; i < count; i++) claims->handles[i] = requests[i];
  return ignored ? claims->few_statuses : statuses;
}

/* `done` requests completed: those in `indices`, or without that the first ones. */
void tau_mpi_completed(tau_t thread, struct tau_claims *claims, int done, const int *indices,
                       const MPI_Status *statuses);
/* After a call that failed, or that has claims. `requests` shows which of them MPI has freed. */
void tau_mpi_unclaim(struct tau_claims *claims, const MPI_Request *requests);

#endif
