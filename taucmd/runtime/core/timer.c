#include "core/timer.h"

#include <string.h>
#include <sys/mman.h>

#include "core/feature.h"
#include "core/settings.h"

#define MAX_FRAMES ((size_t)1 << 20)

struct tau_throttle tau_throttle = {.calls = UINT64_MAX};
atomic_bool tau_paused;
bool tau_splits_by_site;

void tau_timers_start(void) {
  tau_splits_by_site = tau_setting_is_on("TAU_CALLSITE", false);
  if (!tau_setting_is_on("TAU_THROTTLE", true)) return;
  tau_throttle.calls = (uint64_t)tau_setting_number("TAU_THROTTLE_NUMCALLS", 100000);
  double microseconds = tau_setting_number("TAU_THROTTLE_PERCALL", 10);
  tau_throttle.ticks = (uint64_t)(microseconds * 1000 / tau_ns_per_tick);
}

uint64_t tau_after_long_gap(struct tau_thread *thread, uint64_t now) {
  /* Two sockets' counters can differ by a few ticks. */
  if (now < thread->record->last_ticks) return thread->record->last_ticks;
  TAU_EACH_FEATURE(long_gap, thread, now);
  return now;
}

void tau_mark_call(struct tau_thread *thread, uint64_t now) {
  TAU_EACH_FEATURE(mark_call, thread, now);
}

void tau_refill_trace(struct tau_thread *thread) { TAU_EACH_FEATURE(trace_full, thread); }

/* A signal stack or a coroutine's stack says nothing about the frames on the thread's own. */
static bool has_ended(const struct tau_thread *thread, const struct tau_frame *frame,
                      uintptr_t sp) {
  if (frame == thread->frames) return false;
  bool frame_at_home = tau_on_stack(thread, frame->sp), at_home = tau_on_stack(thread, sp);
  return frame_at_home == at_home ? frame->sp < sp : at_home;
}

void tau_close_deeper(struct tau_thread *thread, uintptr_t sp) {
  /* A short function whose exit hook was patched out ended long ago: the time since then
   * belongs to its caller. A function that was left by a throw ran until about now. */
  while (tau_throttle.happened && has_ended(thread, thread->top, sp) &&
         tau_is_cheap(thread->top->node->totals))
    tau_pop(thread, thread->record->last_ticks);
  if (!has_ended(thread, thread->top, sp)) return;
  uint64_t now = tau_advance(thread);
  while (has_ended(thread, thread->top, sp)) tau_pop(thread, now);
}

static size_t frame_capacity(const struct tau_thread *thread) {
  return (size_t)(thread->last_frame - thread->frames) + 1;
}

void tau_free_frames(struct tau_thread *thread) {
  if (thread->frames != thread->first_frames)
    tau_unmap(thread->frames, frame_capacity(thread) * sizeof *thread->frames);
}

bool tau_grow_frames(struct tau_thread *thread) {
  size_t count = frame_capacity(thread);
  struct tau_frame *frames = count < MAX_FRAMES ? tau_map(8 * count * sizeof *frames) : NULL;
  if (!frames) return false;
  memcpy(frames, thread->frames, count * sizeof *frames);
  tau_free_frames(thread);
  thread->frames = frames;
  thread->top = frames + count - 1;
  thread->last_frame = frames + 8 * count - 1;
  return true;
}

void tau_close_timer(struct tau_thread *thread) {
  struct tau_node *totals = thread->top->node->totals;
  uint64_t now = tau_advance(thread);
  tau_pop(thread, now);
  if (!tau_should_throttle(totals)) return;
  tau_throttle_now(totals);
  /* The outer calls of a recursion share the exit hook that is about to go. */
  while (thread->top->node->totals == totals) tau_pop(thread, now);
}

bool tau_resume_timer(struct tau_thread *thread, struct tau_frame was) {
  struct tau_node *node =
      tau_child(&thread->timers, thread->top->under, was.node->kind, was.node->key);
  if (!node || !tau_open_timer(thread, node, was.sp)) return false;
  thread->top->call_site = was.call_site;
  thread->top->anchor = was.anchor;
  node->calls--;
  if (thread->trace.at) tau_trace_verb(&thread->trace, TAU_VERB_RESUMED, 0);
  return true;
}

void tau_reopen_timers(struct tau_thread *thread, const struct tau_thread *former) {
  const struct tau_frame *frame = former->frames;
  while (++frame <= former->top && tau_resume_timer(thread, *frame)) continue;
}
