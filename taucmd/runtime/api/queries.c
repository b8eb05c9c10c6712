/* Answers about the profile so far, worked out from a thread's call tree when they are asked for.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/api.h"
#include "core/clock.h"
#include "core/floats.h"
#include "core/label.h"

struct cursor {
  const struct tau_thread_block *block;
  size_t offset;
};

#define EACH_NODE(node, thread)                                                                    \
  for (struct cursor at_##node = {(thread)->timers.first_block, 0}; at_##node.block;)              \
    for (const struct tau_node *node; (node = next_node(&at_##node));)

/* NULL after the last. A slot of kind 0 is unused, or the second half of an event. */
static const struct tau_node *next_node(struct cursor *at) {
  while (at->block) {
    at->offset += TAU_SLOT;
    if (at->offset >= at->block->block.size) {
      *at = (struct cursor){at->block->next, 0};
      continue;
    }
    const struct tau_node *node = (const void *)((const char *)at->block + at->offset);
    if (node->kind) return node;
  }
  return NULL;
}

static bool is_timer(const struct tau_node *node) {
  return node->kind == TAU_NAMED || node->kind == TAU_LIBRARY || node->kind == TAU_FUNCTION;
}

/* The root counts as a timer here. */
static const struct tau_node *timer_above(const struct tau_node *node) {
  do node = node->parent;
  while (node && node->parent && !is_timer(node));
  return node;
}

static bool is_within(const struct tau_node *node, const struct tau_node *timer) {
  while (node && node->totals != timer) node = node->parent;
  return node;
}

/* `timer` is the node that has its totals. Those leave out running calls, and count a recursion's
 * time more than once, so the paths are added up instead. */
static void add_timer(const struct tau_thread *thread, const struct tau_node *timer,
                      struct Tau_timer_totals *totals) {
  uint64_t exclusive = 0, inclusive = 0;
  EACH_NODE(node, thread) {
    if (!node->parent || !is_timer(node) || !is_within(node, timer)) continue;
    inclusive += node->ticks;
    if (timer_above(node)->totals == timer) totals->child_calls += (long)node->calls;
    if (node->totals != timer) continue;
    totals->calls += (long)node->calls;
    exclusive += node->ticks;
  }
  TAU_KEEP_FLOAT_STATE();
  double microseconds = tau_clock_rate() / 1000;
  totals->exclusive += (double)exclusive * microseconds;
  totals->inclusive += (double)inclusive * microseconds;
}

void Tau_total_timer(void *handle, int task, struct Tau_timer_totals *totals) {
  struct tau_thread *thread = handle ? tau_claim_task(task, TAU_OWN_SP()) : NULL;
  if (!thread) return;
  const struct tau_node *timer = tau_find(&thread->timers, NULL, (uintptr_t)handle);
  if (timer) add_timer(thread, timer, totals);
  tau_release_task(thread);
}

static bool has_name(const struct tau_node *node, const char *name) {
  const char *label = tau_shown_label_of(node);
  size_t length = strlen(name);
  return label && strncmp(label, name, length) == 0 && strcspn(label, TAU_FIELD_END) == length;
}

void Tau_total_timers_named(const char *name, struct Tau_timer_totals *totals) {
  struct tau_thread *thread = name ? tau_claim_task(TAU_OWN_THREAD, TAU_OWN_SP()) : NULL;
  if (!thread) return;
  EACH_NODE(node, thread) {
    if (!node->parent && is_timer(node) && has_name(node, name)) add_timer(thread, node, totals);
  }
  tau_release(thread);
}

/* Not those of a kind such as a message's size, which only finishing can name. */
static bool is_named_event(const struct tau_node *node) {
  const char *label =
      node->kind == TAU_EVENT && node->parent && node->calls ? tau_shown_label_of(node) : NULL;
  const char *group = label ? strchr(label, *TAU_FIELD_END) : NULL;
  return label && (!group || !group[1] || strcmp(group + 1, TAU_WITH_CONTEXT) == 0);
}

static void add_event(const struct tau_event *event, struct Tau_event_totals *totals) {
  TAU_KEEP_FLOAT_STATE();
  double sum = totals->mean * (double)totals->count + event->sum;
  if (!totals->count || event->max > totals->max) totals->max = event->max;
  if (!totals->count || event->min < totals->min) totals->min = event->min;
  totals->count += (long)event->node.calls;
  totals->mean = sum / (double)totals->count;
  totals->sum_of_squares += event->sum_of_squares;
}

void Tau_total_events_named(const char *name, struct Tau_event_totals *totals) {
  struct tau_thread *thread = name ? TAU_CLAIM_SELF() : NULL;
  if (!thread) return;
  EACH_NODE(node, thread) {
    if (is_named_event(node) && has_name(node, name)) add_event((const void *)node, totals);
  }
  tau_release(thread);
}

static const char *name_in(const char *label) {
  char name[TAU_MAX_NAME + 1];
  tau_label_name(label, name, sizeof name);
  return tau_label_like(name);
}

static int by_text(const void *first, const void *second) {
  return strcmp(*(const char *const *)first, *(const char *const *)second);
}

/* Sorts them, and returns how many differ. */
static int without_repeats(const char **names, size_t count) {
  int kept = 0;
  qsort(names, count, sizeof *names, by_text);
  for (size_t i = 0; i < count; i++)
    if (!kept || names[i] != names[kept - 1]) names[kept++] = names[i];
  return kept;
}

static void list(bool (*is_wanted)(const struct tau_node *), const char ***names, int *count) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  size_t room = thread->timers.count, found = 0;
  *names = calloc(room, sizeof **names);
  EACH_NODE(node, thread) {
    if (*names && found < room && is_wanted(node))
      (*names)[found++] = name_in(tau_shown_label_of(node));
  }
  *count = *names ? without_repeats(*names, found) : 0;
  tau_release(thread);
}

static bool is_named_timer(const struct tau_node *node) {
  return node->parent && node->calls && is_timer(node) && tau_shown_label_of(node);
}

void Tau_list_timers(const char ***names, int *count) { list(is_named_timer, names, count); }
void Tau_list_events(const char ***names, int *count) { list(is_named_event, names, count); }

void *Tau_current_place(void) { return tau_attach() ? tau_self->top->node : NULL; }
void *Tau_place_above(void *place) { return place ? (void *)timer_above(place) : NULL; }

const char *Tau_place_name(void *place) {
  const struct tau_node *node = place;
  char text[64];
  if (!node) return NULL;
  if (!node->parent) return TAU_ROOT_NAME;
  const char *label = tau_shown_label_of(node);
  snprintf(text, sizeof text, "[function at %#lx]", (unsigned long)node->address);
  return name_in(label ? label : text);
}
