/* Following requests to their completion: receives, persistent requests and, in a trace, all
 * sends. */
#include <pthread.h>
#include <stdlib.h>

#include "mpi/ranks.h"

#define BUCKET_BITS 12

enum kind {
  RECEIVE,
  PERSISTENT_RECEIVE,
  PARTITIONED_RECEIVE,
  SEND,
  PERSISTENT_SEND,
  PERSISTENT_COLLECTIVE,
  MESSAGE
};

struct tau_request {
  struct tau_request *next;
  uintptr_t handle;
  pthread_t maker;
  enum kind kind;
  bool claimed;
  bool started;                 /* of a partitioned receive: it is yet to be counted */
  const char *event;            /* of a collective */
  struct tau_ranks *ranks;      /* held; receives and messages only */
  struct tau_transfer transfer; /* where a status tells the rest, only `posted` */
};

/* All under tau_mpi_lock. */
static struct tau_request *buckets[1 << BUCKET_BITS], *spare;

static struct tau_request **bucket_of(uintptr_t handle) {
  return &buckets[tau_hash(handle, 0, 64 - BUCKET_BITS)];
}

/* A claimed entry may have completed already, so its handle no longer names it. MPI may give one
 * handle to all the sends that complete at once: then the calling thread's own is meant. */
static struct tau_request *find(uintptr_t handle, bool is_message) {
  struct tau_request *anothers = NULL;
  for (struct tau_request *entry = *bucket_of(handle); entry; entry = entry->next) {
    if (entry->handle != handle || entry->claimed || (entry->kind == MESSAGE) != is_message)
      continue;
    if (pthread_equal(entry->maker, pthread_self())) return entry;
    anothers = entry;
  }
  return anothers;
}

static void insert(struct tau_request like) {
  like.maker = pthread_self();
  tau_mpi_lock();
  struct tau_request *entry = spare ? spare : calloc(1, sizeof *entry);
  if (entry) {
    spare = entry->next;
    like.next = *bucket_of(like.handle);
    *entry = like;
    *bucket_of(like.handle) = entry;
  }
  tau_mpi_unlock();
}

static void drop(struct tau_request *entry) {
  struct tau_request **link = bucket_of(entry->handle);
  while (*link != entry) link = &(*link)->next;
  *link = entry->next;
  tau_ranks_release(entry->ranks);
  entry->next = spare;
  spare = entry;
}

void tau_mpi_posted(tau_t thread, MPI_Request request, MPI_Comm comm, bool persistent) {
  insert((struct tau_request){.handle = (uintptr_t)request,
                              .kind = persistent ? PERSISTENT_RECEIVE : RECEIVE,
                              .ranks = tau_ranks_hold(tau_ranks_of(comm)),
                              .transfer.posted = tau_mpi_traces ? tau_call_start(thread) : 0});
}

void tau_mpi_follow_send(MPI_Request request, struct tau_transfer transfer) {
  insert((struct tau_request){.handle = (uintptr_t)request, .kind = SEND, .transfer = transfer});
}

void tau_mpi_prepared_send(MPI_Request request, MPI_Comm comm, int destination, int tag,
                           double bytes) {
  if (destination == MPI_PROC_NULL) return;
  insert((struct tau_request){.handle = (uintptr_t)request,
                              .kind = PERSISTENT_SEND,
                              .transfer =
                                  tau_mpi_transfer(tau_ranks_of(comm), destination, tag, bytes)});
}

/* It has no wildcards and must be as large as its send, so all is known without a status. */
void tau_mpi_prepared_partitions(MPI_Request request, MPI_Comm comm, int source, int tag,
                                 double bytes) {
  if (source == MPI_PROC_NULL) return;
  insert(
      (struct tau_request){.handle = (uintptr_t)request,
                           .kind = PARTITIONED_RECEIVE,
                           .transfer = tau_mpi_transfer(tau_ranks_of(comm), source, tag, bytes)});
}

void tau_mpi_prepared_collective(MPI_Request request, const char *event, double bytes) {
  insert((struct tau_request){.handle = (uintptr_t)request,
                              .kind = PERSISTENT_COLLECTIVE,
                              .event = event,
                              .transfer.bytes = bytes});
}

static void start(tau_t thread, struct tau_request *entry) {
  if (entry->kind == PERSISTENT_SEND) {
    tau_mpi_count_send(thread, &entry->transfer);
  } else if (entry->kind == PERSISTENT_COLLECTIVE) {
    tau_mpi_moved(thread, entry->event, entry->transfer.bytes);
  } else {
    entry->started = true;
    entry->transfer.posted = tau_call_start(thread);
  }
}

void tau_mpi_start(tau_t thread, int count, const MPI_Request *requests) {
  tau_mpi_lock();
  for (int i = 0; i < count; i++) {
    struct tau_request *entry = find((uintptr_t)requests[i], false);
    if (entry) start(thread, entry);
  }
  tau_mpi_unlock();
}

void tau_mpi_forget(MPI_Request request) {
  tau_mpi_lock();
  struct tau_request *entry = find((uintptr_t)request, false);
  if (entry) drop(entry);
  tau_mpi_unlock();
}

void tau_mpi_probed(MPI_Message message, MPI_Comm comm) {
  if (message == MPI_MESSAGE_NO_PROC) return;
  insert((struct tau_request){
      .handle = (uintptr_t)message, .kind = MESSAGE, .ranks = tau_ranks_hold(tau_ranks_of(comm))});
}

struct tau_ranks *tau_mpi_take_message(MPI_Message message) {
  tau_mpi_lock();
  struct tau_request *entry = find((uintptr_t)message, true);
  struct tau_ranks *ranks = entry ? tau_ranks_hold(entry->ranks) : NULL;
  if (entry) drop(entry);
  tau_mpi_unlock();
  return ranks;
}

void tau_mpi_received_message(tau_t thread, struct tau_ranks *ranks, const MPI_Status *status) {
  tau_mpi_count_receive(thread, ranks, status, 0);
  tau_ranks_release(ranks);
}

void tau_mpi_posted_message(tau_t thread, MPI_Request request, struct tau_ranks *ranks) {
  insert((struct tau_request){.handle = (uintptr_t)request,
                              .kind = RECEIVE,
                              .ranks = ranks,
                              .transfer.posted = tau_call_start(thread)});
}

/* Whether there is something to record when it completes. */
static bool awaits_completion(const struct tau_request *entry) {
  if (entry->kind == PERSISTENT_SEND) return entry->transfer.serial != 0;
  if (entry->kind == PARTITIONED_RECEIVE) return entry->started;
  return entry->kind != PERSISTENT_COLLECTIVE;
}

static bool make_room(struct tau_claims *claims, int count) {
  claims->requests = claims->few_requests;
  claims->own_statuses = claims->few_statuses;
  if (count <= TAU_FEW_REQUESTS) return true;
  claims->requests = malloc((size_t)count * (sizeof *claims->requests + sizeof(MPI_Status)));
  claims->own_statuses = claims->requests ? (MPI_Status *)(claims->requests + count) : NULL;
  return claims->requests != NULL;
}

void tau_mpi_claim_now(struct tau_claims *claims, int count, const MPI_Request *requests) {
  claims->count = claims->put_off = 0;
  if (!make_room(claims, count) || !requests) return;
  tau_mpi_lock();
  for (int i = 0; i < count; i++) {
    struct tau_request *entry = find((uintptr_t)requests[i], false);
    if (entry && !awaits_completion(entry)) entry = NULL;
    if ((claims->requests[i] = entry)) {
      entry->claimed = true;
      claims->count = count;
    }
  }
  tau_mpi_unlock();
}

static void complete(tau_t thread, struct tau_request *entry, const MPI_Status *status) {
  int cancelled;
  if (entry->kind == SEND || entry->kind == PERSISTENT_SEND) {
    tau_trace_transfer(thread, TAU_VERB_SEND_DONE, &entry->transfer);
    entry->transfer.serial = 0;
  } else if (entry->kind == PARTITIONED_RECEIVE) {
    tau_mpi_count_arrival(thread, &entry->transfer);
    entry->started = false;
  } else if (PMPI_Test_cancelled(status, &cancelled) == MPI_SUCCESS && !cancelled) {
    tau_mpi_count_receive(thread, entry->ranks, status, entry->transfer.posted);
  }
}

void tau_mpi_completed(tau_t thread, struct tau_claims *claims, int done, const int *indices,
                       const MPI_Status *statuses) {
  if (claims->put_off) tau_mpi_claim_now(claims, claims->put_off, claims->handles);
  for (int i = 0; claims->count && i < done; i++) {
    int index = indices ? indices[i] : i;
    struct tau_request *entry = index == MPI_UNDEFINED ? NULL : claims->requests[index];
    if (entry) complete(thread, entry, &statuses[i]);
  }
}

void tau_mpi_unclaim(struct tau_claims *claims, const MPI_Request *requests) {
  if (claims->put_off) tau_mpi_claim_now(claims, claims->put_off, claims->handles);
  if (claims->count) tau_mpi_lock();
  for (int i = 0; i < claims->count; i++) {
    if (!claims->requests[i]) continue;
    claims->requests[i]->claimed = false;
    if (requests[i] == MPI_REQUEST_NULL) drop(claims->requests[i]);
  }
  if (claims->count) tau_mpi_unlock();
  if (claims->requests != claims->few_requests) free(claims->requests);
}
