#include "mpi/ranks.h"

#include <stdlib.h>

#include "core/settings.h"
#include "mpi/world.h"

#define ORDINAL_SLOTS 4096

bool tau_mpi_counts_by_peer, tau_mpi_traces;

static bool wants_peers;
static int keyval = MPI_KEYVAL_INVALID;

/* Cached on the communicator as an attribute, so MPI tells us when it goes. */
struct tau_ranks {
  atomic_int holders;
  MPI_Group group;
  int size;
  uint32_t id;
  atomic_int known[]; /* world rank + 2, filled on first use; 0 until then */
};

struct tau_ranks *tau_ranks_hold(struct tau_ranks *ranks) {
  if (ranks) ranks->holders++;
  return ranks;
}

void tau_ranks_release(struct tau_ranks *ranks) {
  if (!ranks || --ranks->holders) return;
  PMPI_Group_free(&ranks->group);
  free(ranks);
}

static int on_comm_free(MPI_Comm comm, int key, void *ranks, void *extra) {
  (void)comm, (void)key, (void)extra;
  tau_ranks_release(ranks);
  return MPI_SUCCESS;
}

void tau_ranks_start(void) {
  tau_mpi_counts_by_peer = tau_setting_is_on("TAU_COMM_MATRIX", false);
  tau_mpi_traces = tau_setting_is_on("TAU_TRACE", false);
  wants_peers =
      (tau_mpi_counts_by_peer || tau_mpi_traces) &&
      PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_comm_free, &keyval, NULL) == MPI_SUCCESS;
}

static struct tau_ranks *cached(MPI_Comm comm) {
  struct tau_ranks *ranks;
  int found;
  return PMPI_Comm_get_attr(comm, keyval, &ranks, &found) == MPI_SUCCESS && found ? ranks : NULL;
}

/* Frees the group. */
static uint64_t hash_members(MPI_Group group) {
  int size, ranks[256], translated[TAU_LENGTH(ranks)];
  uint64_t hash = 1;
  PMPI_Group_size(group, &size);
  for (int first = 0, count; first < size; first += count) {
    for (count = 0; count < (int)TAU_LENGTH(ranks) && first + count < size; count++)
      ranks[count] = first + count;
    tau_translate_to_world(group, count, ranks, translated);
    for (int i = 0; i < count; i++)
      hash = (hash ^ hash >> 29 ^ (uint64_t)translated[i]) * UINT64_C(0x9e3779b97f4a7c15);
  }
  PMPI_Group_free(&group);
  return hash;
}

/* No rank asks another. All that are in a communicator know its members, and have made as many
 * with the same members before it. Under tau_mpi_lock. */
static uint32_t identify(MPI_Comm comm, bool inter) {
  static struct {
    uint64_t members, made;
  } seen[ORDINAL_SLOTS];
  MPI_Group group;
  PMPI_Comm_group(comm, &group);
  uint64_t members = hash_members(group), ordinal = 0;
  if (inter && PMPI_Comm_remote_group(comm, &group) == MPI_SUCCESS) members += hash_members(group);
  for (size_t i = 0; i < ORDINAL_SLOTS && !ordinal; i++) {
    __typeof__(*seen) *entry = &seen[((members >> 32) + i) % ORDINAL_SLOTS];
    if (!entry->made) entry->members = members;
    if (entry->members == members) ordinal = ++entry->made;
  }
  return (uint32_t)tau_hash(members, ordinal, 64 - 29) | 1;
}

uint32_t tau_communicator_id(const struct tau_ranks *ranks) { return ranks ? ranks->id : 0; }

void tau_mpi_created(MPI_Comm comm) {
  if (comm != MPI_COMM_NULL) tau_ranks_of(comm);
}

static struct tau_ranks *create(MPI_Comm comm) {
  int inter, size;
  MPI_Group group;
  PMPI_Comm_test_inter(comm, &inter);
  (inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group);
  PMPI_Group_size(group, &size);
  struct tau_ranks *ranks = calloc(1, sizeof *ranks + (size_t)size * sizeof *ranks->known);
  if (!ranks) return NULL;
  ranks->holders = 1;
  ranks->group = group;
  ranks->size = size;
  ranks->id = tau_mpi_traces ? identify(comm, inter) : 0;
  PMPI_Comm_set_attr(comm, keyval, ranks);
  return ranks;
}

struct tau_ranks *tau_ranks_of(MPI_Comm comm) {
  if (!wants_peers || comm == MPI_COMM_WORLD) return NULL;
  struct tau_ranks *ranks = cached(comm);
  if (ranks) return ranks;
  tau_mpi_lock();
  if (!(ranks = cached(comm))) ranks = create(comm);
  tau_mpi_unlock();
  return ranks;
}

int tau_world_rank(struct tau_ranks *ranks, int rank) {
  if (!wants_peers) return TAU_NO_PEER;
  if (!ranks) return rank;
  if (rank >= ranks->size) return TAU_NO_PEER;
  if (!ranks->known[rank]) {
    int translated;
    tau_translate_to_world(ranks->group, 1, &rank, &translated);
    ranks->known[rank] = (translated == MPI_UNDEFINED ? TAU_NO_PEER : translated) + 2;
  }
  return ranks->known[rank] - 2;
}
