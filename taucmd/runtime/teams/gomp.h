/* The functions of gcc's OpenMP runtime that gomp.c wraps or calls. */
#ifndef TAU_GOMP_H
#define TAU_GOMP_H

#include "core/base.h"

/* These take a region's body, its data and its number of threads, and then more words. */
#define TAU_GOMP_REGIONS(X)                                                                        \
  X(GOMP_parallel)                                                                                 \
  X(GOMP_parallel_sections)                                                                        \
  X(GOMP_parallel_loop_dynamic)                                                                    \
  X(GOMP_parallel_loop_guided)                                                                     \
  X(GOMP_parallel_loop_runtime)
#define TAU_GOMP_NEWER_REGIONS(X)                                                                  \
  X(GOMP_parallel_reductions)                                                                      \
  X(GOMP_parallel_loop_nonmonotonic_dynamic)                                                       \
  X(GOMP_parallel_loop_nonmonotonic_guided)                                                        \
  X(GOMP_parallel_loop_nonmonotonic_runtime)                                                       \
  X(GOMP_parallel_loop_maybe_nonmonotonic_runtime)
#define TAU_GOMP_BARRIERS(X)                                                                       \
  X(GOMP_barrier)                                                                                  \
  X(GOMP_barrier_cancel)                                                                           \
  X(GOMP_loop_end)                                                                                 \
  X(GOMP_loop_end_cancel)                                                                          \
  X(GOMP_sections_end)                                                                             \
  X(GOMP_sections_end_cancel)
#define TAU_GOMP_TASK_WAITS(X) X(GOMP_taskwait) X(GOMP_taskgroup_end)
#define TAU_GOMP_LOCKS(X)                                                                          \
  X(GOMP_critical_start)                                                                           \
  X(GOMP_critical_name_start)                                                                      \
  X(GOMP_ordered_start)                                                                            \
  X(omp_set_lock)                                                                                  \
  X(omp_set_lock_)
#define TAU_GOMP_QUERIES(X) X(omp_get_thread_num) X(omp_get_max_threads)

#define TAU_GOMP_OLDER(X)                                                                          \
  TAU_GOMP_REGIONS(X)                                                                              \
  TAU_GOMP_BARRIERS(X) TAU_GOMP_TASK_WAITS(X) TAU_GOMP_LOCKS(X) TAU_GOMP_QUERIES(X)
#define TAU_GOMP_ALL(X) TAU_GOMP_OLDER(X) TAU_GOMP_NEWER_REGIONS(X)

#define TAU_GOMP_FIELD(name) void *name;
struct tau_gomp {
  TAU_GOMP_ALL(TAU_GOMP_FIELD)
};

/* The functions that the code at `caller` would have got. Python's packages each bring a copy of
 * libgomp, and code that had its team from one and its thread number from another would compute
 * nonsense. */
const struct tau_gomp *tau_gomp_of(const void *caller);

#endif
