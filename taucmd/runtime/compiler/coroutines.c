/* Coroutines. Each has its own stack, and so its own open timers: those of the one that is switched
 * away from are closed, and opened again when it is back. */
#include <string.h>
#include <ucontext.h>

#include "compiler/hooks.h"
#include "core/loose.h"
#include "core/store.h"
#include "core/timer.h"

/* A coroutine's stack can be small, so it keeps only so many. The outer ones then stay closed. */
#define MAX_KEPT 64

static atomic_bool is_accounted_for; /* We have seen a switch, or have said that we cannot. */

void tau_check_stack(const struct tau_thread *thread, uintptr_t sp) {
  stack_t signal_stack;
  if (is_accounted_for || !thread->stack_high || tau_on_stack(thread, sp)) return;
  if (sigaltstack(NULL, &signal_stack) != 0 || signal_stack.ss_flags & SS_ONSTACK) return;
  is_accounted_for = true;
  tau_fact("other stacks", "1");
}

static size_t open_timers(void) {
  size_t count = tau_self ? (size_t)(tau_self->top - tau_self->frames) : 0;
  return count < MAX_KEPT ? count : MAX_KEPT;
}

static void close_all(struct tau_thread *thread) {
  if (thread->top > thread->frames) tau_close_through(thread, thread->frames + 1);
}

/* Returns how many timers are in `kept`. */
__attribute__((noinline)) static size_t suspend(struct tau_frame *kept, size_t room) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return 0;
  size_t count = open_timers() < room ? open_timers() : room;
  memcpy(kept, thread->top + 1 - count, count * sizeof *kept);
  close_all(thread);
  for (size_t i = 0; i < count; i++) kept[i].node->totals->calls--; /* They have not ended. */
  tau_release(thread);
  return count;
}

/* The coroutine may be back in another thread. */
__attribute__((noinline)) static void resume(const struct tau_frame *kept, size_t count) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  close_all(thread);
  for (size_t i = 0; i < count && tau_resume_timer(thread, kept[i]); i++) continue;
  tau_release(thread);
}

TAU_DECLARE_WRAP(swapcontext);
int TAU_WRAP(swapcontext)(ucontext_t *from, const ucontext_t *to) {
  if (!is_accounted_for) is_accounted_for = true;
  size_t room = open_timers();
  struct tau_frame kept[room + 1];
  size_t count = suspend(kept, room);
  int result = TAU_REAL(swapcontext)(from, to);
  resume(kept, count);
  return result;
}
