/* What a program says about itself: its numbers and its metadata. Also our notes about its calls.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/api.h"
#include "api/index.h"
#include "core/feature.h"
#include "core/label.h"
#include "core/process.h"
#include "core/store.h"

static atomic_int own_node = -1, own_context;

void Tau_note(const char *key) {
  bool not_yet = false;
  atomic_bool *is_noted =
      tau_index_keep(TAU_NOTES, (uintptr_t)tau_label_like(key), &not_yet, sizeof not_yet);
  if (is_noted && tau_attach() && !atomic_exchange(is_noted, true)) tau_fact(key, "");
}

void Tau_set_node(int node) {
  if (node >= 0 && tau_attach() && atomic_exchange(&own_node, node) != node)
    tau_fact_number("node", (uint64_t)node);
}

void Tau_set_context(int context) {
  if (context >= 0 && tau_attach() && atomic_exchange(&own_context, context) != context)
    tau_fact_number("context", (uint64_t)context);
}

/* In the order in which finishing/processes.py believes them. */
int Tau_get_node(void) {
  if (tau_mpi_rank >= 0) return tau_mpi_rank;
  if (own_node >= 0) return own_node;
  const char *rank = tau_launcher_rank(NULL);
  return rank ? atoi(rank) : 0;
}

int Tau_get_context(void) { return own_context; }

void Tau_register_fork(int node, enum TauFork_t data) {
  Tau_set_node(node);
  if (data == TAU_INCLUDE_PARENT_DATA) Tau_note("no parent data");
}

void Tau_metadata(const char *name, const char *value) {
  char key[TAU_MAX_NAME];
  if (!name || !value || !tau_attach()) return;
  snprintf(key, sizeof key, "metadata:%s", name);
  tau_fact(key, value);
}

/* Under the name of the innermost timer whose label has `mark` in it. */
static void set_within(const char *mark, const char *name, const char *value) {
  char timer[TAU_MAX_NAME / 2] = TAU_ROOT_NAME, key[TAU_MAX_NAME];
  if (!name || !tau_attach()) return;
  for (const struct tau_frame *frame = tau_self->frames; frame <= tau_self->top; frame++) {
    const char *label = tau_shown_label_of(frame->node);
    if (label && strstr(label, mark)) tau_label_name(label, timer, sizeof timer);
  }
  snprintf(key, sizeof key, "%.280s : %s", name, timer);
  Tau_metadata(key, value);
}

void Tau_context_metadata(const char *name, const char *value) { set_within("", name, value); }
void Tau_phase_metadata(const char *name, const char *value) {
  set_within(TAU_AS_PHASE, name, value);
}

/* A child of fork has a file of its own, with none of its parent's facts. */
static void start_process(void) {
  own_node = -1;
  own_context = 0;
  tau_index_after_fork();
  tau_number_threads_anew();
  tau_repeat_renamings();
}

const struct tau_feature tau_feature_api = {.process_start = start_process,
                                            .thread_start = tau_number_thread};
