/* Work on an accelerator, whoever made it. A back end only translates its maker's records into
 * these. A device is a thread of its own in the profile, and its work hangs below the call path
 * that started it. A thread does one thing at a time, so work that overlaps goes to further threads
 * of that device, its lanes. */
#ifndef TAU_DEVICE_H
#define TAU_DEVICE_H

#include "core/label.h"
#include "core/tree.h"

/* A mapping moves as many bytes as the driver sees fit. Pages are those of unified memory, which
 * move when they are touched. */
enum tau_copy {
  TAU_TO_DEVICE,
  TAU_TO_HOST,
  TAU_WITHIN_DEVICE,
  TAU_TO_PEER,
  TAU_OTHER_COPY,
  TAU_FILL,
  TAU_MAPPING,
  TAU_PAGES_TO_DEVICE,
  TAU_PAGES_TO_HOST,
  TAU_PAGES_TO_PEER,
};

struct tau_queue {
  const char *interface; /* a literal, such as "CUDA" */
  unsigned device;
  const char *kind; /* a literal: what the interface calls a queue; NULL if it is not known */
  uint64_t number;
  bool is_apart; /* It is a thread even without --thread-per-gpu-stream. */
};

struct tau_device_work {
  struct tau_queue queue;
  const struct tau_node *call; /* in the tree of the thread that started it; may be NULL */
  const char *kernel;          /* a label; NULL for a copy */
  enum tau_copy copy;
  uint64_t bytes;
  uint64_t start_ticks;
  uint64_t start_ns, ns; /* by the device's own clock, which says exactly what overlaps */
  bool is_untimed;       /* The device gave no times, so it is only counted. */
};

/* However long the name is: those of templates often differ only near their end. */
TAU_EXPORT const char *tau_kernel_label(const char *name);

/* The kind of a copy, by whether each end is in a device's memory. */
TAU_EXPORT enum tau_copy tau_copy_between(bool from_device, bool to_device);

/* The label of the event that counts the bytes of such copies. */
const char *tau_bytes_label(enum tau_copy copy);

/* From any thread, best in the order of the starts. */
TAU_EXPORT void tau_record_device_work(const struct tau_device_work *work);

/* Samples at one line of a kernel, over all the launches that are recorded. `file` may be NULL. */
TAU_EXPORT void tau_record_kernel_samples(const char *kernel, const char *file, int line,
                                          uint64_t samples);

/* Numbers handles in the order that they come. Those past the room share the last number. */
struct tau_handles {
  _Atomic uintptr_t each[256];
};
TAU_EXPORT unsigned tau_number_among(struct tau_handles *handles, uintptr_t handle);

/* The ticks at some nanoseconds after `ticks`; with `ticks` 0, after now. */
TAU_EXPORT uint64_t tau_ticks_after(uint64_t ticks, int64_t ns);

/* The rest is the host's side. */

/* A back end sets this once it gets a GPU's own records. OpenMP's copies are then among them. */
TAU_EXPORT extern atomic_bool tau_gpu_is_watched;

/* A loose timer for a call into a library, from the callbacks that the library makes. */
TAU_EXPORT void tau_start_call(const char *label, void *frame);
TAU_EXPORT void tau_end_call(const char *label);

/* The calling thread will start work, so what it does while a device idles is of interest. */
void tau_become_host(void);
/* The calling thread starts work for the one that has this node, and that one is to blame. */
void tau_work_for_host(const struct tau_node *node);

/* For a thread that is starting work: its innermost timer, and when that started. */
TAU_EXPORT const struct tau_node *tau_current_call(uint64_t *start_ticks);

#endif
