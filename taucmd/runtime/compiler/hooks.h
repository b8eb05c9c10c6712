/* What the hooks of compiler instrumentation share. */
#ifndef TAU_HOOKS_H
#define TAU_HOOKS_H

#include "core/base.h"

/* Code could not be patched, or the program has paused its timers, so that an exit without an entry
 * no longer means a throttled function. Then the hooks of throttled functions stay, and return
 * early. */
extern TAU_HIDDEN atomic_bool tau_cannot_patch;

/* gcc's hooks, for arch/ to call with all registers saved. */
void tau_fentry_full(uintptr_t hook_return, uintptr_t sp);
void tau_return_full(uintptr_t hook_return, uintptr_t sp);

/* Notes it if a function at `sp` runs on a stack that the program switched to unseen. */
struct tau_thread;
void tau_check_stack(const struct tau_thread *thread, uintptr_t sp);

#endif
