/* The CPUs that each thread may use and did use, and how long it waited for one. */
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/feature.h"
#include "core/schedstat.h"
#include "core/store.h"

#define FEW_SAMPLES 2
#define SAMPLES_BETWEEN_LOOKS 128

static struct tau_placement_record *_Atomic latest;
static TAU_TLS struct tau_placement_record *own;
static TAU_TLS uint64_t samples;

/* Libraries bind a thread after it has started. Where it ran before that says nothing. */
static void look(void) {
  uint64_t allowed[TAU_LENGTH(own->allowed)] = {0};
  if (syscall(SYS_sched_getaffinity, 0, sizeof allowed, allowed) > 0 &&
      memcmp(allowed, own->allowed, sizeof allowed) != 0) {
    memcpy(own->allowed, allowed, sizeof allowed);
    memset(own->used, 0, sizeof own->used);
  }
  int cpu = sched_getcpu();
  if (cpu >= 0 && cpu < TAU_MAX_CPUS) own->used[cpu / 64] |= UINT64_C(1) << cpu % 64;
}

static bool is_on_new_cpu(void) {
  int cpu = sched_getcpu();
  return cpu >= 0 && cpu < TAU_MAX_CPUS && !(own->used[cpu / 64] >> cpu % 64 & 1);
}

/* A look takes a system call. They come ever more rarely, unless the thread has moved. */
static void on_sample(struct tau_thread *thread, struct tau_node *node, uint64_t weight) {
  (void)thread, (void)node, (void)weight;
  if (!own) return;
  samples++;
  bool is_power_of_two = (samples & (samples - 1)) == 0;
  if (is_power_of_two || samples % SAMPLES_BETWEEN_LOOKS == 0 || is_on_new_cpu()) look();
}

static void start_process(void) {
  latest = NULL;
  tau_fact_number("cpus", (uint64_t)sysconf(_SC_NPROCESSORS_ONLN));
}

static void start_thread(struct tau_thread *thread) {
  struct tau_placement_record *record = tau_store_block(TAU_BLOCK_PLACEMENT, sizeof *record);
  samples = 0;
  if (!(own = record)) return;
  record->thread = thread->record;
  record->earlier = latest;
  while (!atomic_compare_exchange_weak(&latest, &record->earlier, record)) continue;
  look();
}

/* The thread that ends the process may meet one that is ending itself. */
static void read_totals(struct tau_placement_record *record) {
  struct tau_schedstat totals = tau_read_schedstat(record->thread->tid);
  if (!totals.running_ns) return;
  __atomic_store_n(&record->running_ns, totals.running_ns, __ATOMIC_RELAXED);
  __atomic_store_n(&record->queued_ns, totals.queued_ns, __ATOMIC_RELAXED);
}

/* A library may undo its binding as it shuts down, so a look that was made at work stands. */
static void stop_thread(struct tau_thread *thread) {
  (void)thread;
  if (!own) return;
  if (samples < FEW_SAMPLES) look();
  read_totals(own);
}

static void stop_process(void) {
  for (struct tau_placement_record *record = latest; record; record = record->earlier)
    if (!__atomic_load_n(&record->running_ns, __ATOMIC_RELAXED)) read_totals(record);
}

const struct tau_feature tau_feature_placement = {
    .process_start = start_process,
    .process_stop = stop_process,
    .thread_start = start_thread,
    .thread_stop = stop_thread,
    .sampled = on_sample,
};
