/* For wrappers of library calls, such as MPI's. A wrapper's timer hangs below the frames that
 * called it, so it shares one tree with samples and instrumented functions. */
#ifndef TAU_LIBRARY_H
#define TAU_LIBRARY_H

#include "core/thread.h"

/* `name` is a label; `frame` is the wrapper's __builtin_frame_address(0). Returns NULL,
 * and needs no end, if the call is not measured, as when the library is calling itself. */
TAU_EXPORT struct tau_thread *tau_library_begin(const char *name, void *frame);
TAU_EXPORT void tau_library_end(struct tau_thread *thread, void *frame);

/* The same for a call that never waits. Once it is due for throttling it is still counted, but
 * without the clock: the time runs on in the timer around it, and samples take back its share. */
TAU_EXPORT struct tau_thread *tau_brief_begin(const char *name, void *frame);

TAU_INLINE bool tau_in_untimed_call(const struct tau_thread *thread) {
  return thread->top->node != thread->record->current;
}

/* The node for `label`, or for any other key, below the frames that called `frame`, for a thread
 * that is claimed. `site` tells apart callers that all come through one place, and may be 0. With a
 * `kind` of 0, it is the innermost of those frames. */
struct tau_node *tau_called_node(struct tau_thread *thread, enum tau_node_kind kind,
                                 const char *label, void *frame, uintptr_t site);

/* A call path that was unwound before. It holds again while the same return addresses are in the
 * same stack slots, which is far cheaper to check than to unwind. */
#define TAU_PATH_SLOTS 61
struct tau_known_path {
  const char *name;
  uintptr_t sp, return_address;
  struct tau_node *parent, *node;
  unsigned generation, count;
  struct {
    const uintptr_t *slot;
    uintptr_t value;
  } returns[TAU_PATH_SLOTS];
};

/* One call site, reached by a few paths of the same depth, keeps them all in its set. */
#define TAU_PATH_SET_BITS 7
#define TAU_PATH_WAYS 4
struct tau_path_cache {
  size_t misses;
  struct tau_known_path sets[1 << TAU_PATH_SET_BITS][TAU_PATH_WAYS];
};

#endif
