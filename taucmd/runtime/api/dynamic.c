/* Dynamic timers and phases, which have a row for each time that they run. */
#include <stdio.h>
#include <string.h>

#include "api/api.h"
#include "core/label.h"

#define MAX_STEM 500

/* A thread keeps each count in the totals of a label that no timer has. Returns it as it was. */
static int count(const char *counter_label, int step) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return 0;
  struct tau_node *counter = tau_totals(&thread->timers, TAU_NAMED, (uintptr_t)counter_label);
  int before = counter ? (int)counter->ticks : 0;
  if (counter) counter->ticks += (uint64_t)step;
  tau_release(thread);
  return before;
}

const char *tau_iteration_label(const char *name, const char *group, int iteration) {
  char text[TAU_MAX_NAME];
  snprintf(text, sizeof text, "%.*s [%d]", MAX_STEM, name, iteration);
  return tau_label(text, group, NULL, 0);
}

static const char *current(const char *name, const char *group, int step) {
  if (!name) return NULL;
  return tau_iteration_label(name, group, count(tau_label(name, "iterations", NULL, 0), step));
}

static const char *timer(const char *name, int step) { return current(name, TAU_USER_GROUP, step); }

static const char *phase(const char *name, int step) {
  return current(name, TAU_USER_GROUP TAU_AS_PHASE, step);
}

void Tau_dynamic_start(const char *name) { tau_api_start(timer(name, 0), TAU_OWN_SP()); }
void Tau_dynamic_stop(const char *name) { tau_api_stop(timer(name, 1), TAU_OWN_SP()); }
void Tau_start_dynamic_phase(const char *name) { tau_api_start(phase(name, 0), TAU_OWN_SP()); }
void Tau_stop_dynamic_phase(const char *name) { tau_api_stop(phase(name, 1), TAU_OWN_SP()); }

/* Tau_timer keeps 400 bytes of a name, and the number must be among them. */
const char *Tau_numbered(const char *name, const char *gap) {
  char text[TAU_MAX_NAME];
  if (!name) return NULL;
  snprintf(text, sizeof text, "%.380s%s[%d]", name, gap,
           count(tau_label(name, "calls", NULL, 0), 1) + 1);
  return tau_label_like(text);
}

const char *tau_numbered_label(const char *label) {
  char text[4 * TAU_MAX_NAME];
  int stem = (int)strcspn(label, TAU_FIELD_END);
  int number = count(tau_label(label, "calls", NULL, 0), 1) + 1;
  snprintf(text, sizeof text, "%.*s [%d]%s", stem, label, number, label + stem);
  return tau_label_like(text);
}

bool tau_is_numbered_from(const char *numbered, const char *label) {
  size_t stem = strcspn(label, TAU_FIELD_END);
  if (strncmp(numbered, label, stem) != 0 || strncmp(numbered + stem, " [", 2) != 0) return false;
  return strcmp(numbered + strcspn(numbered, TAU_FIELD_END), label + stem) == 0;
}
