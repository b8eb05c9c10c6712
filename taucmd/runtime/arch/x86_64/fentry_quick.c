/* The usual case of gcc's hooks. Compiled with -mgeneral-regs-only: nothing here may call libc. */
#include "compiler/hooks.h"
#include "core/store.h"
#include "core/timer.h"

TAU_HIDDEN bool tau_fentry_quick(uintptr_t hook_return, uintptr_t sp);
TAU_HIDDEN bool tau_return_quick(uintptr_t hook_return, uintptr_t sp);

TAU_INLINE bool is_ordinary(const struct tau_thread *thread, uint64_t now) {
  return !tau_gap_is_long(thread, now) && !tau_trace_is_full(&thread->trace);
}

bool tau_fentry_quick(uintptr_t hook_return, uintptr_t sp) {
  if (TAU_UNLIKELY(!tau_clock_is_counter)) return !tau_header;
  struct tau_thread *thread = tau_self;
  if (TAU_UNLIKELY(!thread || thread->busy)) return false;
  tau_claim(thread, sp);
  bool done = false;
  struct tau_frame *top = thread->top;
  struct tau_node *node = tau_find(&thread->timers, top->under, hook_return - 1);
  if (node && top->sp > sp && top != thread->last_frame) {
    if (TAU_UNLIKELY(node->totals->flags & TAU_THROTTLED || tau_paused)) {
      done = tau_cannot_patch;
    } else {
      uint64_t now = tau_arch_counter();
      if ((done = is_ordinary(thread, now))) {
        tau_charge(thread, now);
        tau_push_now(thread, node, sp, now);
      }
    }
  }
  tau_release(thread);
  return done;
}

bool tau_return_quick(uintptr_t hook_return, uintptr_t sp) {
  (void)hook_return;
  if (TAU_UNLIKELY(!tau_clock_is_counter)) return !tau_header;
  struct tau_thread *thread = tau_self;
  if (TAU_UNLIKELY(!thread || thread->busy)) return !thread;
  tau_claim(thread, sp);
  struct tau_frame *top = thread->top;
  bool done = top->sp > sp && tau_cannot_patch;
  if (top->sp == sp && !tau_should_throttle(top->node->totals) && !tau_is_due_mark(top->node)) {
    uint64_t now = tau_arch_counter();
    if ((done = is_ordinary(thread, now))) {
      tau_charge(thread, now);
      tau_pop_now(thread, now);
    }
  }
  tau_release(thread);
  return done;
}
