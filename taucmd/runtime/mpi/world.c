/* MPI's start and end. It is in use from the first MPI_Init or MPI_Session_init until the last of
 * those has been finalized. */
#include "mpi/world.h"

#include <pthread.h>
#include <stdlib.h>

#include "core/process.h"
#include "core/store.h"
#include "mpi/ranks.h"

/* MPI_Init, or one session. Each has its own group, which must not outlive it. */
struct user {
  struct user *next;
  uintptr_t session; /* NO_SESSION for MPI_Init */
  MPI_Group world;
};
#define NO_SESSION UINTPTR_MAX

/* Threads may start sessions at any time, so this is always locked. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct user *users;

void tau_translate_to_world(MPI_Group group, int count, const int *ranks, int *world_ranks) {
  for (int i = 0; i < count; i++) world_ranks[i] = MPI_UNDEFINED;
  pthread_mutex_lock(&mutex);
  if (users) PMPI_Group_translate_ranks(group, count, ranks, users->world, world_ranks);
  pthread_mutex_unlock(&mutex);
}

static void record_start(MPI_Group world) {
  static bool recorded; /* MPI can be started again with a new session. */
  int rank, size;
  if (recorded) return;
  recorded = true;
  PMPI_Group_rank(world, &rank);
  PMPI_Group_size(world, &size);
  tau_set_mpi_rank(rank);
  tau_fact_number("mpi size", (uint64_t)size);
  tau_fact_now("mpi begin");
}

static void add_user(uintptr_t session, MPI_Group world, bool is_concurrent) {
  struct user *user = malloc(sizeof *user);
  if (!user) return;
  pthread_mutex_lock(&mutex);
  if (is_concurrent || !users) tau_mpi_is_concurrent = is_concurrent;
  if (!users) {
    tau_ranks_start();
    tau_mpi_start_variables();
    record_start(world);
  }
  *user = (struct user){users, session, world};
  users = user;
  pthread_mutex_unlock(&mutex);
}

static void remove_user(tau_t thread, uintptr_t session) {
  pthread_mutex_lock(&mutex);
  struct user **link = &users;
  while (*link && (*link)->session != session) link = &(*link)->next;
  struct user *user = *link;
  if (user) {
    *link = user->next;
    PMPI_Group_free(&user->world);
    free(user);
  }
  if (user && !users) {
    tau_fact_now("mpi end");
    tau_mpi_stop_variables(thread);
  }
  pthread_mutex_unlock(&mutex);
}

void tau_mpi_starting(void) {
  pthread_mutex_lock(&mutex);
  if (!users) tau_mpi_set_controls();
  pthread_mutex_unlock(&mutex);
}

void tau_mpi_started(void) {
  MPI_Group world;
  int level;
  PMPI_Comm_group(MPI_COMM_WORLD, &world);
  PMPI_Query_thread(&level);
  add_user(NO_SESSION, world, level == MPI_THREAD_MULTIPLE);
}

void tau_mpi_finalizing(tau_t thread) { remove_user(thread, NO_SESSION); }

#ifdef MPI_SESSION_NULL
void tau_mpi_session_started(MPI_Session session) {
  MPI_Group world;
  if (PMPI_Group_from_session_pset(session, "mpi://WORLD", &world) == MPI_SUCCESS)
    add_user((uintptr_t)session, world, true);
}

void tau_mpi_session_finalizing(tau_t thread, MPI_Session session) {
  remove_user(thread, (uintptr_t)session);
}
#endif

void tau_mpi_aborting(int code) {
  tau_fact_number("mpi abort", (uint8_t)code);
  tau_process_end();
}
