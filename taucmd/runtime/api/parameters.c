/* Parameters. Each value gets a timer below the one that is running, for the rest of that call. */
#include <stdio.h>
#include <string.h>

#include "api/api.h"
#include "core/label.h"
#include "core/loose.h"
#include "core/timer.h"

#define MAX_OPENING 100

/* A call that gives a parameter a second value goes on under that one. */
static void end_former_value(struct tau_thread *thread, const char *opening) {
  const struct tau_frame *former = NULL, *frame = thread->top;
  for (; tau_is_loose(frame) && frame->anchor == TAU_OF_PARAMETER; frame--)
    if (strstr((const char *)frame->node->key, opening)) former = frame;
  if (former) tau_close_through(thread, former);
}

/* The name of a function that the compiler timed is not known until the run has ended. */
static const char *label_below(const struct tau_node *node, const char *opening, long value) {
  char name[TAU_MAX_NAME - MAX_OPENING - TAU_DIGITS - 8], group[TAU_MAX_NAME], text[TAU_MAX_NAME];
  const char *above = node->kind == TAU_NAMED ? tau_shown_label_of(node) : NULL;
  const char *field = above ? strchr(above, *TAU_FIELD_END) : NULL;
  tau_label_name(above ? above : "", name, sizeof name);
  tau_label_name(field ? field + 1 : TAU_USER_GROUP, group, sizeof group);
  snprintf(text, sizeof text, "%s%s%s%ld> ]", name, *name ? " " : "", opening, value);
  return tau_label(text, group, NULL, 0);
}

static void open_value(struct tau_thread *thread, const char *name, long value, uintptr_t sp) {
  char opening[MAX_OPENING];
  snprintf(opening, sizeof opening, "[ <%.80s> = <", name);
  end_former_value(thread, opening);
  const char *label = label_below(thread->top->node, opening, value);
  struct tau_node *node =
      tau_child(&thread->timers, thread->top->under, TAU_NAMED, (uintptr_t)label);
  if (tau_open_loose(thread, node, TAU_OF_PARAMETER)) thread->top->limit = sp + sizeof(void *);
}

void tau_api_parameter(const char *name, long value, uintptr_t sp) {
  struct tau_thread *thread = name && !tau_paused ? tau_claim_self(sp) : NULL;
  if (!thread) return;
  if (thread->top->sp < sp - 1) tau_close_deeper(thread, sp - 1);
  bool is_skipped = tau_api_start_was_skipped(thread), is_outside = thread->top == thread->frames;
  if (!is_skipped && !is_outside) open_value(thread, name, value, sp);
  tau_release(thread);
  if (is_outside && !is_skipped) Tau_note("parameter outside");
}

void Tau_parameter(const char *name, long value) { tau_api_parameter(name, value, TAU_OWN_SP()); }
