#include "blocking/blocking.h"

#include <dlfcn.h>
#include <errno.h>

#include "core/feature.h"
#include "core/library.h"
#include "sampling/off_cpu.h"
#include "sampling/sampling.h"

#define SHORTEST_BLOCK_NS 10000

/* Not inlined: a claim must be made from inside the frames that it is for. */
__attribute__((noinline)) static void note_path(const void *function, void *frame) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  thread->record->blocked_in = tau_called_node(thread, TAU_FRAME, function, frame, 0);
  tau_release(thread);
}

void tau_may_have_blocked(const void *function, void *frame, uint64_t start) {
  struct tau_thread *thread = tau_self;
  if (!thread) return;
  struct tau_node *call = thread->record->blocked_in;
  thread->record->blocked_in = NULL;
  uint64_t now = tau_now();
  if (now - start < tau_as_ticks(SHORTEST_BLOCK_NS)) return;
  if (!tau_claim(thread, TAU_OWN_SP())) return;
  int saved_errno = errno;
  TAU_EACH_FEATURE(catch_up, thread);
  uint64_t blocked = tau_take_blocked(thread, start, now);
  if (blocked) {
    if (!function)
      call = tau_called_node(thread, 0, "any call", frame, 0);
    else if (!call || call->address != (uintptr_t)function)
      call = tau_called_node(thread, TAU_FRAME, function, frame, 0);
    struct tau_node *node = call ? tau_marker(&thread->samples, call, TAU_OFF_CPU) : NULL;
    if (node) {
      node->ticks += blocked;
      TAU_EACH_FEATURE(was_absent, thread, node, start, start + blocked);
      TAU_EACH_FEATURE(accounted, thread, now);
      if (thread->trace.at) tau_trace_blocked(thread, call, blocked, now);
    }
  }
  errno = saved_errno;
  tau_release(thread);
}

tau_word tau_watch_moving(tau_untyped *function, const tau_word words[6], void *frame) {
  uint64_t start = tau_now();
  tau_word result = function(words[0], words[1], words[2], words[3], words[4], words[5]);
  tau_may_have_blocked((const void *)function, frame, start);
  return result;
}

tau_word tau_watch_waiting(tau_untyped *function, const tau_word words[6], void *frame) {
  note_path((const void *)function, frame);
  return tau_watch_moving(function, words, frame);
}

#ifndef TAU_STATIC
/* On x86-64, pthread_cond_wait and its kin have an old version for another layout of the variable.
 * Before glibc 2.36, that is the one that dlsym finds. */
void *tau_newest_symbol(void *_Atomic *cache, const char *name) {
  void *symbol = dlsym(RTLD_NEXT, name);
  if (__builtin_strncmp(name, "pthread_cond_", __builtin_strlen("pthread_cond_")) == 0) {
    void *newer = dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2");
    Dl_info found, in_libc;
    if (!newer)
      dlerror(); /* Our failed lookups are none of the program's business. */
    else if (dladdr(symbol, &found) && dladdr(newer, &in_libc) &&
             found.dli_fbase == in_libc.dli_fbase) /* else a sanitizer's, which comes first */
      symbol = newer;
  }
  *cache = symbol;
  return symbol;
}
#endif

const struct tau_feature tau_feature_blocking = {0};
