/* When a device idles, and what the host does meanwhile. */
#ifndef TAU_DEVICE_IDLE_H
#define TAU_DEVICE_IDLE_H

#include "core/thread.h"

/* host.c: what the threads that start work have lately been doing. */

void tau_host_sampled(struct tau_thread *thread, struct tau_node *node, uint64_t weight);
void tau_host_was_absent(struct tau_thread *thread, const struct tau_node *node, uint64_t from,
                         uint64_t to);
void tau_forget_hosts(void);

/* Adds to `lane` where the thread that made `call` was between these ticks. */
void tau_blame_host(struct tau_thread *lane, const struct tau_node *call, uint64_t from,
                    uint64_t to);

/* idle.c. Its callers take turns. */

struct tau_gap {
  uint64_t from, to;
  const struct tau_node *call; /* that started the work which ended it */
};

struct tau_idleness {
  struct tau_thread *lane; /* which gets the events */
  uint64_t settled_until, busy_until;
  struct tau_gap *gaps; /* in order; work that is reported late may still fill them */
  size_t first, end;
  bool has_events;
};

void tau_note_busy(struct tau_idleness *idleness, const struct tau_node *call, uint64_t from,
                   uint64_t to);
/* Takes no more work to be coming that has already begun. Safe in a signal handler. */
void tau_settle_idleness(struct tau_idleness *idleness);

void tau_add_seconds(struct tau_thread *lane, struct tau_node *node, const char *label,
                     uint64_t ticks);

#endif
