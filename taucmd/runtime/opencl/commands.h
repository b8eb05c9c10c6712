/* What the generated wrappers of OpenCL call. taucmd/features/opencl.py says which calls what. */
#ifndef TAU_COMMANDS_H
#define TAU_COMMANDS_H

#include "device/device.h"

#define TAU_CL(name)                                                                               \
  ({                                                                                               \
    static void *_Atomic real;                                                                     \
    (__typeof__(&name))tau_library_symbol(&real, #name);                                           \
  })

/* Takes over a reference to `event`, and records its command once that is complete. `kernel` is
 * NULL for a copy. */
void tau_opencl_enqueued(void *queue, void *event, bool is_programs, void *kernel,
                         enum tau_copy copy, size_t bytes);

/* Records the commands that are complete: all of them, or those before the first that is not. */
void tau_opencl_collect(bool all);

/* A queue's properties with profiling among them. Device times need it. */
uint64_t tau_opencl_profiling_bits(uint64_t bits);
#define TAU_MAX_PROPERTIES 32
const uint64_t *tau_opencl_profiling_list(const uint64_t *list, uint64_t copy[TAU_MAX_PROPERTIES]);

/* extensions.c: what the program gets in place of `real`, the function that it looked up. */
void *tau_opencl_extension(const char *name, void *real);

#endif
