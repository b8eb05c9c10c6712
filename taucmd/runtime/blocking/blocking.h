/* Calls that can block. A signal would cut them short with EINTR, so a blocked thread cannot be
 * sampled. The calls are wrapped instead, and one that was blocked gives that time to its own call
 * path. They have no timers: what they spend on the CPU is sampled like any other code. */
#ifndef TAU_BLOCKING_H
#define TAU_BLOCKING_H

#include "core/clock.h"
#include "core/store.h"
#include "core/thread.h"

/* Whether the calling thread is sampled, and outside a library whose time is its own anyway. */
TAU_INLINE bool tau_watches_blocking(void) {
  struct tau_thread *thread = tau_header ? tau_self : NULL;
  return thread && !thread->busy && thread->record->checked_ticks &&
         thread->top->node->kind != TAU_LIBRARY;
}

/* After a call that began at `start`. `function` is the real one or NULL, and `frame` is its
 * wrapper's
 * __builtin_frame_address(0). Leaves errno alone. */
void tau_may_have_blocked(const void *function, void *frame, uint64_t start);

/* Every argument and result of these calls is an integer or a pointer. */
typedef uintptr_t tau_word;
#define TAU_WORDS tau_word a, tau_word b, tau_word c, tau_word d, tau_word e, tau_word f
typedef tau_word tau_untyped(TAU_WORDS);

/* Both call `function`. The first is for one whose purpose is to wait: it notes the call path
 * beforehand, in case the call never returns. */
tau_word tau_watch_waiting(tau_untyped *function, const tau_word words[6], void *frame);
tau_word tau_watch_moving(tau_untyped *function, const tau_word words[6], void *frame);

/* TAU_UNTYPED_REAL(name) is the function that the program would have got. The wrappers go by their
 * symbols alone, so libc's prototypes and macros for these names do not matter. */
#ifdef TAU_STATIC
#define TAU_WRAPPER_SYMBOL(name) "__wrap_" #name
#define TAU_DECLARE_REAL(name) tau_untyped real_##name __asm__("__real_" #name);
#define TAU_UNTYPED_REAL(name) real_##name
#else
#define TAU_WRAPPER_SYMBOL(name) #name
#define TAU_DECLARE_REAL(name)                                                                     \
  static void *_Atomic real_##name;                                                                \
  __attribute__((constructor(101))) static void bind_##name(void) { (void)TAU_UNTYPED_REAL(name); }
#define TAU_UNTYPED_REAL(name)                                                                     \
  ((tau_untyped *)(real_##name ? real_##name : tau_newest_symbol(&real_##name, #name)))
void *tau_newest_symbol(void *_Atomic *cache, const char *name);
#endif

/* A wrapper, which steps aside if `is_ready`: an expression of a to f that says that the call will
 * not block. `watch` is tau_watch_waiting or tau_watch_moving. */
#define TAU_BLOCKING(name, watch, is_ready)                                                        \
  TAU_DECLARE_REAL(name)                                                                           \
  TAU_EXPORT tau_untyped wrap_##name __asm__(TAU_WRAPPER_SYMBOL(name));                            \
  tau_word wrap_##name(TAU_WORDS) {                                                                \
    tau_untyped *real = TAU_UNTYPED_REAL(name);                                                    \
    if ((is_ready) || !tau_watches_blocking()) return real(a, b, c, d, e, f);                      \
    return watch(real, (const tau_word[]){a, b, c, d, e, f}, __builtin_frame_address(0));          \
  }

#endif
