/* Work on an accelerator. Each queue or stream is a thread of its own in the profile, and its work
 * hangs below the call path that started it. A thread does one thing at a time, so work that
 * overlaps goes to further threads of that queue, its lanes. */
#ifndef TAU_DEVICE_H
#define TAU_DEVICE_H

#include "core/label.h"
#include "core/tree.h"

/* Pages are those of unified memory, which move when they are touched. */
enum tau_copy {
  TAU_TO_DEVICE,
  TAU_TO_HOST,
  TAU_WITHIN_DEVICE,
  TAU_TO_PEER,
  TAU_OTHER_COPY,
  TAU_FILL,
  TAU_PAGES_TO_DEVICE,
  TAU_PAGES_TO_HOST,
  TAU_PAGES_TO_PEER,
};

struct tau_device_work {
  const char *queue;           /* the name of the thread */
  const struct tau_node *call; /* in the tree of the thread that started it; may be NULL */
  const char *kernel;          /* a label; NULL for a copy */
  enum tau_copy copy;
  double bytes;
  uint64_t start_ticks;
  uint64_t start_ns, ns; /* by the device's own clock, which says exactly what overlaps */
};

/* However long the name is: those of templates often differ only near their end. */
TAU_EXPORT const char *tau_kernel_label(const char *name);

/* From any thread, best in the order of the starts. */
TAU_EXPORT void tau_record_device_work(const struct tau_device_work *work);

/* Samples at one line of a kernel, over all the launches that are recorded. `file` may be NULL. */
TAU_EXPORT void tau_record_kernel_samples(const char *kernel, const char *file, int line,
                                          uint64_t samples);

/* The calling thread's innermost timer, and when it started. */
TAU_EXPORT const struct tau_node *tau_current_call(uint64_t *start_ticks);

/* The ticks at some nanoseconds after `ticks`; with `ticks` 0, after now. */
TAU_EXPORT uint64_t tau_ticks_after(uint64_t ticks, int64_t ns);

/* Opens a loose timer for a call into a library, from a callback that the library makes. */
TAU_EXPORT void tau_start_call(const char *label, void *frame);

#endif
