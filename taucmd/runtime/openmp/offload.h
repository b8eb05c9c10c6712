/* OpenMP's target constructs. */
#ifndef TAU_OFFLOAD_H
#define TAU_OFFLOAD_H

#include "core/tree.h"
#include "openmp/ompt.h"

#define TAU_TARGET_GROUP "OpenMP target"

void tau_watch_offload(ompt_set_callback_t set);

/* target_calls.c. The label of the construct that this thread is in, with its line if it has one.
 */
const char *tau_located_label(const char *name);
/* The frame of that construct's call into the runtime, or 0. */
extern TAU_HIDDEN TAU_TLS uintptr_t tau_target_call_frame;
/* If this thread's next task is a target construct: the frame that makes it. */
extern TAU_HIDDEN TAU_TLS const struct tau_node *tau_target_task_maker;

#endif
