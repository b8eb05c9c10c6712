/* How a feature joins the core, which knows none of them. The builder names the chosen ones in
 * TAU_FEATURES(X), and each defines `const struct tau_feature tau_feature_NAME`. */
#ifndef TAU_FEATURE_H
#define TAU_FEATURE_H

#include "core/thread.h"

struct tau_feature {
  /* Once the store is open: at start-up, and again in the child of a fork. */
  void (*process_start)(void);
  /* As the process ends by itself. Its other threads may still be running. */
  void (*process_stop)(void);
  /* In the thread itself. For the thread that ends the process, `thread_stop` runs at exit. */
  void (*thread_start)(struct tau_thread *);
  void (*thread_stop)(struct tau_thread *);
  /* The thread has ended, and its state is about to go. */
  void (*thread_free)(struct tau_thread *);
  /* Its trace needs another chunk, or must stop. The thread's state is claimed. */
  void (*trace_full)(struct tau_thread *);
  /* A thread has been made for a queue of a device. */
  void (*device_start)(struct tau_thread *);
  /* These three may be called in a signal handler, with the thread's state claimed. Its timers are
   * about to be looked at, so those that another thread has ended must be closed. A sample fell in
   * `node`, and stands for `weight` ticks. And if `tau_polls`: ten times a second while the process
   * computes, and at its end. */
  void (*catch_up)(struct tau_thread *);
  void (*sampled)(struct tau_thread *, struct tau_node *node, uint64_t weight);
  void (*poll)(struct tau_thread *);
  /* More than `long_ticks` have passed since the last event. The thread's state is claimed. */
  void (*long_gap)(struct tau_thread *, uint64_t now);
  /* Likewise. It has turned out that the thread was off the CPU, in `node`, between these ticks. */
  void (*was_absent)(struct tau_thread *, const struct tau_node *node, uint64_t from, uint64_t to);
  /* Likewise. After a wait, all its time up to now is with the right nodes. */
  void (*accounted)(struct tau_thread *, uint64_t now);
  /* Likewise. The innermost timer is about to close, and the call is due a mark. */
  void (*mark_call)(struct tau_thread *, uint64_t now);
  /* Likewise. The program has begun or ended a part that it wants measured. */
  void (*part_changed)(struct tau_thread *);
  /* Someone asks for a variable, perhaps before the runtime has started; see offers/offers.h. */
  void (*offer)(const char *name, char **value);
};

extern TAU_HIDDEN bool tau_polls; /* A feature that polls sets this as the process starts. */

/* Has the features poll if it is time to, or in any case. */
void tau_poll(struct tau_thread *thread, bool in_any_case);

extern TAU_HIDDEN const struct tau_feature *const tau_features[];

#define TAU_EACH_FEATURE(callback, ...)                                                            \
  for (const struct tau_feature *const *each = tau_features; *each; each++)                        \
    if ((*each)->callback) (*each)->callback(__VA_ARGS__)

#endif
