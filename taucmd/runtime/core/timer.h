/* Opening and closing timers. Only exclusive time is kept: each event charges the time since the
 * last one to the innermost open timer. Callers have claimed the thread's state. */
#ifndef TAU_TIMER_H
#define TAU_TIMER_H

#include "core/clock.h"
#include "core/thread.h"

/* A function is throttled once it has `calls` calls that average under `ticks`. */
extern TAU_HIDDEN struct tau_throttle {
  uint64_t calls, ticks;
  atomic_bool happened;
} tau_throttle;

/* The program has turned its timers off, with TAU_DISABLE_INSTRUMENTATION. */
extern TAU_HIDDEN atomic_bool tau_paused;

extern TAU_HIDDEN bool tau_splits_by_site; /* --callsite */

/* What a timer hangs below: with --callsite, a frame at the line that started it. */
TAU_INLINE struct tau_node *tau_parent_at(struct tau_thread *thread, uintptr_t return_address) {
  if (TAU_UNLIKELY(tau_splits_by_site) && return_address && thread->top->under->kind != TAU_FOLDED)
    return tau_child(&thread->timers, thread->top->under, TAU_FRAME, return_address - 1);
  return thread->top->under;
}

void tau_timers_start(void);

TAU_INLINE bool tau_gap_is_long(const struct tau_thread *thread, uint64_t now) {
  return now - thread->record->last_ticks > thread->long_ticks;
}

TAU_INLINE bool tau_is_cheap(const struct tau_node *totals) {
  return totals->ticks < totals->calls * tau_throttle.ticks;
}

TAU_INLINE bool tau_should_throttle(const struct tau_node *totals) {
  return totals->calls >= tau_throttle.calls && tau_is_cheap(totals);
}

TAU_INLINE void tau_throttle_now(struct tau_node *totals) {
  totals->flags |= TAU_THROTTLED;
  tau_throttle.happened = true;
}

TAU_INLINE void tau_charge(struct tau_thread *thread, uint64_t now) {
  uint64_t gap = now - thread->record->last_ticks;
  thread->record->last_ticks = now;
  thread->record->current->ticks += gap;
}

/* These three call nothing. There must be room: top < last_frame, and the trace is not full. */
TAU_INLINE void tau_push_frame(struct tau_thread *thread, struct tau_node *node, uintptr_t sp,
                               uint64_t start) {
  struct tau_frame *frame = thread->top + 1;
  frame->node = node;
  frame->under = node->flags & TAU_BELOW_FOLD ? node->parent : node;
  frame->sp = sp;
  frame->start = start;
  TAU_IN_ORDER();
  thread->top = frame;
  node->calls++;
}

TAU_INLINE void tau_push_now(struct tau_thread *thread, struct tau_node *node, uintptr_t sp,
                             uint64_t now) {
  tau_push_frame(thread, node, sp, now);
  thread->record->current = node;
  if (TAU_UNLIKELY(thread->trace.at)) tau_trace_enter(&thread->trace, node, now);
}

TAU_INLINE void tau_pop_now(struct tau_thread *thread, uint64_t now) {
  struct tau_frame *frame = thread->top--;
  thread->record->current = thread->top->node;
  frame->node->totals->calls++;
  frame->node->totals->ticks += now - frame->start;
  if (TAU_UNLIKELY(thread->trace.at)) tau_trace_word(&thread->trace, TAU_WORD_LEAVE, now);
}

void tau_refill_trace(struct tau_thread *thread);

/* The thread's trace, with room for a record; NULL if it has none. */
TAU_INLINE struct tau_trace *tau_trace_of(struct tau_thread *thread) {
  if (TAU_UNLIKELY(tau_trace_is_full(&thread->trace))) tau_refill_trace(thread);
  return thread->trace.at ? &thread->trace : NULL;
}

TAU_INLINE void tau_push(struct tau_thread *thread, struct tau_node *node, uintptr_t sp,
                         uint64_t now) {
  tau_trace_of(thread);
  tau_push_now(thread, node, sp, now);
}

/* Whether a timer's latest call is due a mark on the time axis. */
TAU_INLINE bool tau_is_due_mark(const struct tau_node *node) {
  return node->mark_level && !((node->calls - 1) & ((UINT64_C(1) << (node->mark_level - 1)) - 1));
}

void tau_mark_call(struct tau_thread *thread, uint64_t now);

TAU_INLINE void tau_pop(struct tau_thread *thread, uint64_t now) {
  if (TAU_UNLIKELY(tau_is_due_mark(thread->top->node))) tau_mark_call(thread, now);
  tau_trace_of(thread);
  tau_pop_now(thread, now);
}

uint64_t tau_after_long_gap(struct tau_thread *thread, uint64_t now);

/* Charges the time up to now, and returns now. */
TAU_INLINE uint64_t tau_advance(struct tau_thread *thread) {
  uint64_t now = tau_now();
  if (TAU_UNLIKELY(tau_gap_is_long(thread, now))) now = tau_after_long_gap(thread, now);
  tau_charge(thread, now);
  return now;
}

/* A timer of a wait has run this long. No feature hears of a short one, though the thread may well
 * have left the CPU in it. Their sum keeps that time from being charged to the work that follows.
 */
TAU_INLINE void tau_note_wait(struct tau_thread *thread, uint64_t ticks) {
  if (ticks <= thread->long_ticks) thread->brief_waits += ticks;
}

/* Closes the innermost timer, which is that of a wait. */
TAU_INLINE void tau_close_wait(struct tau_thread *thread) {
  uint64_t now = tau_advance(thread);
  tau_note_wait(thread, now - thread->top->start);
  tau_pop(thread, now);
}

/* Closes the timers that are deeper than `sp` on the stack: their functions have ended. */
void tau_close_deeper(struct tau_thread *thread, uintptr_t sp);

bool tau_grow_frames(struct tau_thread *thread);

/* Opens a timer on `node`; false if the timer stack is at its limit. */
TAU_INLINE bool tau_open_timer(struct tau_thread *thread, struct tau_node *node, uintptr_t sp) {
  if (TAU_UNLIKELY(thread->top == thread->last_frame) && !tau_grow_frames(thread)) return false;
  tau_push(thread, node, sp, tau_advance(thread));
  return true;
}

/* Closes the innermost timer, a function's, and throttles the function if that is due. */
void tau_close_timer(struct tau_thread *thread);

/* Opens a timer like `was` that goes on with the same call, so the call is not counted again. */
bool tau_resume_timer(struct tau_thread *thread, struct tau_frame was);

/* In the child of a fork: opens the timers again that were open in the parent. */
void tau_reopen_timers(struct tau_thread *thread, const struct tau_thread *former);

void tau_free_frames(struct tau_thread *thread);

#endif
