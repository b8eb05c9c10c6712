/* Starting and stopping the program's own timers. */
#include <stdio.h>
#include <string.h>

#include "api/api.h"
#include "core/label.h"
#include "core/loose.h"
#include "core/store.h"
#include "core/timer.h"

#define MAX_WARNINGS 8

atomic_bool tau_api_checks_starts, tau_api_skips_some;

/* The starts that opened no timer and are not yet stopped, and how deep the last of them was. */
static TAU_TLS struct {
  size_t count;
  ptrdiff_t depth;
} skipped;

static void skip_start(void) {
  skipped.count++;
  if (tau_self) skipped.depth = tau_self->top - tau_self->frames;
}

bool tau_api_start_was_skipped(const struct tau_thread *thread) {
  return skipped.count && skipped.depth == thread->top - thread->frames;
}

/* The trial reports these. The program's own output is not ours to write to. */
static void warn_once(const char *kind, const char *label, const char *other) {
  static const char *_Atomic warned[MAX_WARNINGS];
  size_t slot = 0;
  while (slot < MAX_WARNINGS && warned[slot] && warned[slot] != label) slot++;
  if (slot == MAX_WARNINGS || atomic_exchange(&warned[slot], label)) return;
  char name[TAU_MAX_NAME], key[2 * TAU_MAX_NAME], inner[TAU_MAX_NAME];
  tau_label_name(tau_shown_label(label), name, sizeof name);
  tau_label_name(tau_shown_label(other), inner, sizeof inner);
  snprintf(key, sizeof key, "%s:%s", kind, name);
  tau_fact(key, inner);
}

static bool passes_checks(const char *label) {
  tau_read_due_gauges();
  return tau_group_is_on(Tau_timer_group((void *)label));
}

void tau_api_start(const char *label, uintptr_t sp) {
  if (!label || tau_paused || (TAU_UNLIKELY(tau_api_checks_starts) && !passes_checks(label))) {
    skip_start();
    return;
  }
  struct tau_thread *thread = tau_claim_self(sp);
  if (!thread) return;
  if (thread->top->sp <= sp) tau_close_deeper(thread, sp + 1);
  struct tau_node *node = tau_child(&thread->timers, tau_parent_at(thread, *(const uintptr_t *)sp),
                                    TAU_NAMED, (uintptr_t)label);
  if (node && !(node->totals->flags & TAU_THROTTLED) && tau_open_loose(thread, node, 0))
    thread->top->limit = sp + sizeof(void *);
  else
    skip_start();
  tau_release(thread);
}

static bool is_parameter(const struct tau_frame *frame) {
  return tau_is_loose(frame) && frame->anchor == TAU_OF_PARAMETER;
}

/* The innermost open timer that does not stand for a parameter. */
static const struct tau_frame *innermost(const struct tau_thread *thread) {
  const struct tau_frame *frame = thread->top;
  while (is_parameter(frame)) frame--;
  return frame;
}

static void close_innermost(struct tau_thread *thread) {
  const struct tau_frame *frame = innermost(thread);
  if (frame < thread->top) tau_close_through(thread, frame + 1);
  tau_close_timer(thread);
}

/* A timer can be started as a phase, or by a handle, and stopped by its name alone. */
static const struct tau_frame *find_by_name(const struct tau_thread *thread, const char *label) {
  size_t length = strcspn(label, TAU_FIELD_END) + 1;
  for (const struct tau_frame *frame = thread->top; frame > thread->frames; frame--) {
    const char *other =
        tau_is_loose(frame) && !frame->anchor ? tau_shown_label_of(frame->node) : NULL;
    if (other && strncmp(other, label, length) == 0) return frame;
  }
  return NULL;
}

static void close_overlapping(struct tau_thread *thread, const struct tau_frame *frame) {
  const char *label = (const char *)frame->node->key;
  for (const struct tau_frame *inner = thread->top; inner > frame; inner--)
    if (tau_is_loose(inner) && !is_parameter(inner))
      warn_once("overlap", label, (const char *)inner->node->key);
  while (frame < thread->top && is_parameter(frame + 1)) tau_close_only(thread, frame + 1);
  tau_close_only(thread, frame);
}

static void stop_out_of_turn(struct tau_thread *thread, const char *label) {
  const struct tau_node *totals = tau_find(&thread->timers, NULL, (uintptr_t)label);
  bool is_throttled = totals && totals->flags & TAU_THROTTLED;
  const struct tau_frame *frame = is_throttled ? NULL : tau_find_loose(thread, label);
  if (!frame && skipped.count) {
    skipped.count--;
    return;
  }
  if (!frame && !is_throttled) frame = find_by_name(thread, label);
  if (frame == innermost(thread))
    close_innermost(thread);
  else if (frame)
    close_overlapping(thread, frame);
  else if (!is_throttled && !tau_api_skips_some)
    warn_once("not running", label, "");
}

void tau_api_stop(const char *label, uintptr_t sp) {
  if (!label && skipped.count) skipped.count--;
  struct tau_thread *thread = label ? tau_claim_self(sp) : NULL;
  if (!thread) return;
  /* A function that ends with this call may have run its exit hook already, and jumped here. */
  const struct tau_frame *closed = thread->top + 2;
  bool is_late =
      closed <= thread->last_frame && closed->sp == sp - 1 && closed->node->key == (uintptr_t)label;
  if (thread->top->sp < sp - 1) tau_close_deeper(thread, sp - 1);
  if (thread->top->node->key == (uintptr_t)label)
    tau_close_timer(thread);
  else if (!is_late)
    stop_out_of_turn(thread, label);
  tau_release(thread);
}

static const char *timer_named(const char *name) {
  return name ? tau_label(name, TAU_USER_GROUP, NULL, 0) : NULL;
}

static const char *phase_named(const char *name) {
  return name ? tau_label(name, TAU_USER_GROUP TAU_AS_PHASE, NULL, 0) : NULL;
}

void Tau_start(const char *name) { tau_api_start(timer_named(name), TAU_OWN_SP()); }
void Tau_stop(const char *name) { tau_api_stop(timer_named(name), TAU_OWN_SP()); }
void Tau_start_phase(const char *name) { tau_api_start(phase_named(name), TAU_OWN_SP()); }
void Tau_stop_phase(const char *name) { tau_api_stop(phase_named(name), TAU_OWN_SP()); }
void Tau_start_timer(void *timer) { tau_api_start(timer, TAU_OWN_SP()); }
void Tau_stop_timer(void *timer) { tau_api_stop(timer, TAU_OWN_SP()); }

void *Tau_innermost_timer(void) {
  const struct tau_thread *thread = tau_attach();
  if (!thread || tau_api_start_was_skipped(thread)) return NULL;
  const struct tau_node *node = innermost(thread)->node;
  return node->kind == TAU_NAMED && node->key ? (void *)tau_label_like((const char *)node->key)
                                              : NULL;
}

/* Only a timer that the program started: the others are not its to stop. */
void Tau_stop_innermost(void) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  const struct tau_frame *frame = thread->top;
  while (frame > thread->frames && (!tau_is_loose(frame) || frame->anchor)) frame--;
  if (tau_api_start_was_skipped(thread))
    skipped.count--;
  else if (frame > thread->frames && frame == innermost(thread))
    close_innermost(thread);
  else if (frame > thread->frames)
    close_overlapping(thread, frame);
  tau_release(thread);
}
