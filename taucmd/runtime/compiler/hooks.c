/* Compiler instrumentation: the entry and exit hooks that compilers call, and throttling. */
#include "compiler/hooks.h"

#include <errno.h>

#include "compiler/excluded.h"
#include "core/feature.h"
#include "core/settings.h"
#include "core/store.h"
#include "core/timer.h"

atomic_bool tau_cannot_patch;

static struct tau_thread *claim(uintptr_t sp) {
  /* An ifunc resolver runs before thread-local storage exists. */
  return tau_header ? tau_claim_self(sp) : NULL;
}

static void remove_hook(uintptr_t hook_return) {
  if (tau_cannot_patch) return;
  int saved_errno = errno;
  if (!tau_arch_remove_call(hook_return)) tau_cannot_patch = true;
  errno = saved_errno;
}

static void enter(struct tau_thread *thread, uintptr_t function, uintptr_t sp, uintptr_t call_site,
                  uintptr_t hook_return) {
  if (TAU_UNLIKELY(tau_paused)) return;
  /* A function that is inlined has its host's call site, not its own. */
  struct tau_node *parent = tau_parent_at(thread, thread->top->sp == sp ? 0 : call_site);
  struct tau_node *node = parent ? tau_find(&thread->timers, parent, function) : NULL;
  if (TAU_UNLIKELY(!node)) {
    if (!(node = tau_child(&thread->timers, parent, TAU_FUNCTION, function))) return;
    if (node->flags & TAU_BELOW_FOLD) thread->top->under = node->parent;
    tau_check_stack(thread, sp);
    if (tau_is_excluded(function)) tau_throttle_now(node->totals);
  }
  if (node->totals->flags & TAU_THROTTLED)
    remove_hook(hook_return);
  else if (tau_open_timer(thread, node, sp))
    thread->top->call_site = call_site;
}

/* An exit without an entry belongs to a throttled function, unless timers were lost to a full
 * timer stack or to a switch of stacks. */
static void leave_unopened(struct tau_thread *thread, uintptr_t sp, uintptr_t hook_return) {
  if (tau_throttle.happened && thread->top != thread->last_frame && tau_on_stack(thread, sp))
    remove_hook(hook_return);
}

void tau_fentry_full(uintptr_t hook_return, uintptr_t sp) {
  struct tau_thread *thread = claim(sp);
  if (!thread) return;
  tau_close_deeper(thread, sp + 1);
  enter(thread, hook_return - 1, sp, *(const uintptr_t *)sp, hook_return);
  tau_release(thread);
}

void tau_return_full(uintptr_t hook_return, uintptr_t sp) {
  struct tau_thread *thread = claim(sp);
  if (!thread) return;
  tau_close_deeper(thread, sp);
  if (thread->top->sp == sp)
    tau_close_timer(thread);
  else
    leave_unopened(thread, sp, hook_return);
  tau_release(thread);
}

/* The other hooks find the function's place on the stack through its frame pointer, which the
 * builder has the compiler keep. Ours is the first word of our own frame record. */
#define CALLER_SP() (*(uintptr_t *)__builtin_frame_address(0) + sizeof(void *))

TAU_EXPORT void __cyg_profile_func_enter(void *function, void *call_site);
TAU_EXPORT void __cyg_profile_func_exit(void *function, void *call_site);

/* With gcc, inlined functions report too, with the frame and call site of their host. */
static bool is_inlined_in(const struct tau_frame *frame, uintptr_t function, uintptr_t sp,
                          uintptr_t call_site) {
  return frame->sp == sp && frame->call_site == call_site && frame->node->key != function;
}

void __cyg_profile_func_enter(void *function, void *call_site) {
  uintptr_t sp = CALLER_SP(), key = (uintptr_t)function, site = (uintptr_t)call_site;
  struct tau_thread *thread = claim(TAU_OWN_SP());
  if (!thread) return;
  if (TAU_UNLIKELY(thread->top->sp <= sp)) {
    tau_close_deeper(thread, sp);
    if (!is_inlined_in(thread->top, key, sp, site)) tau_close_deeper(thread, sp + 1);
  }
  enter(thread, key, sp, site, (uintptr_t)__builtin_return_address(0));
  tau_release(thread);
}

void __cyg_profile_func_exit(void *function, void *call_site) {
  /* gcc may jump here in place of returning; then the function's frame is already gone. */
  bool tail_called = __builtin_return_address(0) == call_site;
  uintptr_t sp = tail_called ? TAU_OWN_SP() : CALLER_SP();
  struct tau_thread *thread = claim(TAU_OWN_SP());
  if (!thread) return;
  if (TAU_UNLIKELY(thread->top->sp != sp)) tau_close_deeper(thread, sp);
  const struct tau_frame *frame = thread->top;
  while (frame->sp == sp && frame->node->key != (uintptr_t)function) frame--;
  if (frame->sp == sp)
    while (thread->top >= frame) tau_close_timer(thread);
  else if (!tail_called)
    leave_unopened(thread, sp, (uintptr_t)__builtin_return_address(0));
  tau_release(thread);
}

/* Times one call's two hooks on a scratch thread, for --compensate and the estimate of overhead.
 * Part of that cost falls inside the call, and the rest on its caller. */
static void calibrate(uint64_t calls) {
  static struct tau_thread thread;
  struct tau_thread_record record = {0};
  struct tau_node totals = {0}, caller = {0}, node = {.totals = &totals};
  thread.record = &record;
  thread.top = thread.first_frames;
  thread.top->node = record.current = &caller;
  uint64_t fastest = UINT64_MAX, inside = 0;
  for (int round = 0; round < 3; round++) {
    uint64_t start = tau_now();
    node.ticks = 0;
    for (uint64_t i = 0; i < calls; i++) {
      uint64_t now = tau_now();
      tau_charge(&thread, now);
      tau_push(&thread, &node, 0, now);
      now = tau_now();
      tau_charge(&thread, now);
      tau_pop(&thread, now);
    }
    uint64_t ticks = tau_now() - start;
    if (ticks < fastest) fastest = ticks, inside = node.ticks;
  }
  tau_fact_number("ticks per call", fastest / calls);
  tau_fact_number("ticks inside call", inside / calls);
}

static void start_process(void) {
  double calls = tau_setting_number("TAU_COMPENSATE_ITERATIONS", 1000);
  calibrate(calls < 1 ? 1 : calls > 1e7 ? 10000000 : (uint64_t)calls);
  tau_read_exclusions();
}

const struct tau_feature tau_feature_compiler = {.process_start = start_process};
