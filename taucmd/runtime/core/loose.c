#include "core/loose.h"

#include "core/timer.h"
#include "core/unwind.h"

bool tau_push_loose(struct tau_thread *thread, struct tau_node *node, uint64_t start) {
  if (TAU_UNLIKELY(thread->top == thread->last_frame) && !tau_grow_frames(thread)) return false;
  const struct tau_frame *outer = thread->top;
  tau_push(thread, node, ((outer == thread->frames ? thread->stack_high : outer->sp) - 1) | 1,
           start);
  thread->top->limit = tau_unwind_limit(thread, outer);
  thread->top->anchor = 0;
  return true;
}

bool tau_open_loose(struct tau_thread *thread, struct tau_node *node, uintptr_t anchor) {
  if (!node || !tau_push_loose(thread, node, tau_advance(thread))) return false;
  thread->top->anchor = anchor;
  return true;
}

struct tau_frame *tau_find_loose(struct tau_thread *thread, const char *label) {
  for (struct tau_frame *frame = thread->top; frame > thread->frames; frame--)
    if (frame->node->key == (uintptr_t)label && tau_is_loose(frame)) return frame;
  return NULL;
}

struct tau_frame *tau_find_anchor(struct tau_thread *thread, const void *anchor) {
  for (struct tau_frame *frame = thread->top; frame > thread->frames; frame--)
    if (tau_is_loose(frame) && frame->anchor == (uintptr_t)anchor) return frame;
  return NULL;
}

void tau_close_through(struct tau_thread *thread, const struct tau_frame *frame) {
  uint64_t now = tau_advance(thread);
  while (thread->top >= frame) tau_pop(thread, now);
}

void tau_close_only(struct tau_thread *thread, const struct tau_frame *frame) {
  const struct tau_frame *last = thread->top;
  tau_close_through(thread, frame);
  /* The closed frames are still there, each one above where it is opened again. */
  while (++frame <= last && tau_resume_timer(thread, *frame)) continue;
}

void tau_start_loose(const char *label, uintptr_t anchor) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  struct tau_node *node =
      tau_child(&thread->timers, thread->top->under, TAU_NAMED, (uintptr_t)label);
  tau_open_loose(thread, node, anchor);
  tau_release(thread);
}

void tau_stop_loose(const char *label) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  const struct tau_frame *frame = tau_find_loose(thread, label);
  if (frame) tau_close_only(thread, frame);
  tau_release(thread);
}
