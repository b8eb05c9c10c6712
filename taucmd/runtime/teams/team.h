/* OpenMP's parallel regions, for sampling. Each thread of a team has a timer for the region, below
 * the call path that opened it, so a worker's samples join that path. Barriers and the time between
 * regions have timers too. Samples go on in those, because tasks run in them. A team of one thread
 * has nobody to wait for, so unless it is inside another, samples alone show it.
 *
 * gomp.c and ompt.c tell this file what the two kinds of OpenMP runtime do. */
#ifndef TAU_TEAM_H
#define TAU_TEAM_H

#include "core/thread.h"

struct tau_team {
  const struct tau_node *node; /* in the tree of the thread that opened it; NULL if it has none */
  unsigned size;               /* at most */
  struct tau_thread_record *_Atomic *workers; /* by thread number; zeroed by the team's owner */
};

extern TAU_HIDDEN bool tau_follows_teams;

/* All claim the calling thread themselves. `frame` is the __builtin_frame_address(0) of a function
 * that the program or the OpenMP runtime has called. */

/* In the thread that opens the region. `body` is the function that the compiler made of it, or NULL
 * if only `site`, the call that opens it, is known. Samples are unwound as far as `limit`. */
void tau_team_open(struct tau_team *team, const void *body, const void *site, void *frame,
                   uintptr_t limit);
/* Once it has woken the workers, which can mean waiting for them. */
void tau_team_started(void);
void tau_team_close(struct tau_team *team);

/* In a worker, before its part of the region. */
void tau_team_join(struct tau_team *team, unsigned number);

/* The barrier at a region's end may go without a `frame`, an `owner` and an end. `owner` tells
 * apart two reports of one barrier. Returns whether it has opened a timer. */
bool tau_barrier_begin(void *frame, uintptr_t limit, const void *owner);
void tau_barrier_end(const void *owner);

/* Set by gomp.c while it starts a region, which LLVM's runtime would then report again. */
extern TAU_HIDDEN TAU_TLS bool tau_team_is_starting;

#endif
