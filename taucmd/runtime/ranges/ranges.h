/* Ranges: the parts of a run that the program names through Kokkos, NVTX, PETSc and the like.
 *
 * A range is a loose timer below the frames that opened it. It can outlive those, so whatever
 * happens inside it is unwound as if it were not there. finishing/ranges.py puts the two together.
 * Ranges are never throttled. */
#ifndef TAU_RANGES_H
#define TAU_RANGES_H

#include "core/base.h"

/* The groups of their labels. formats/spelling/roles.py knows them. */
#define TAU_KOKKOS_REGION "Kokkos region"
#define TAU_KOKKOS_KERNEL "Kokkos kernel" /* or a deep copy, or a fence */
#define TAU_NVTX "NVTX"
#define TAU_ROCTX "ROCTx"
#define TAU_ITT "ITT"
#define TAU_PERFSTUBS "PerfStubs"
#define TAU_PETSC_STAGE "PETSc stage"
#define TAU_PETSC_EVENT "PETSc event"

/* Starts the runtime, if a library has come before it. */
bool tau_follows_ranges(void);

void tau_offer_range_tool(const char *name, char **value);

/* `group` is a literal, and `name` may be NULL. Past a limit, all new names get one label. */
TAU_EXPORT const char *tau_range_label(const char *name, const char *group);

/* An end closes the calling thread's latest range that has its `owner`, and its `label` unless that
 * is NULL. An owner is any address that stands for one of a library's stacks of ranges. `frame` is
 * the __builtin_frame_address(0) of the function that the program or its library has called. */
TAU_EXPORT void tau_range_begin(const char *label, const void *owner, void *frame);
TAU_EXPORT void tau_range_end(const void *owner, const char *label);

/* For a range that is known by a number, and that any thread may end. */
TAU_EXPORT void tau_range_start(const char *label, uint64_t number, void *frame);
TAU_EXPORT void tau_range_stop(uint64_t number);

/* Adds a value to an event of this name, which counts towards the limit on names. */
TAU_EXPORT void tau_range_value(const char *name, uint64_t value);

/* No tail call: the path is unwound from the caller's frame. */
#define TAU_RANGE_BEGIN(label, owner)                                                              \
  (tau_range_begin(label, owner, __builtin_frame_address(0)), TAU_IN_ORDER())
#define TAU_RANGE_START(label, number)                                                             \
  (tau_range_start(label, number, __builtin_frame_address(0)), TAU_IN_ORDER())

#endif
