/* What the kernel's scheduler has counted for a thread. */
#ifndef TAU_SCHEDSTAT_H
#define TAU_SCHEDSTAT_H

#include "core/base.h"

/* Since the thread was made. Both are 0 on a kernel that does not keep them. */
struct tau_schedstat {
  uint64_t running_ns;
  uint64_t queued_ns; /* ready to run, and waiting for a core */
};

/* Takes a few microseconds. Safe in a signal handler; changes errno. */
struct tau_schedstat tau_read_schedstat(int64_t tid);

#endif
