/* LLVM's runtime has a team of its own, which runs the target constructs that have `nowait`. It is
 * none of the program's regions, and its threads are meant to wait. */
#ifndef TAU_OPENMP_HELPERS_H
#define TAU_OPENMP_HELPERS_H

#include "core/modules.h"
#include "core/thread.h"

/* As a region opens. Any other thread that the runtime starts is in a region by then. `thread` may
 * be NULL. In a static program, the runtime's code cannot be told from the rest. */
static inline bool tau_opens_team_of_helpers(const struct tau_thread *thread,
                                             uintptr_t runtime_code) {
#ifdef TAU_STATIC
  (void)thread, (void)runtime_code;
  return false;
#else
  if (!thread || thread->top != thread->frames || !thread->top->node->module) return false;
  const struct tau_module *runtime = tau_module_at(runtime_code);
  return runtime && runtime->id == thread->top->node->module;
#endif
}

#endif
