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

/* The program is to see its queues as it made them. These come after the calls that they are named
 * for. `asked` has the properties that it gave, and the last gives the status for it. */
void tau_opencl_queue_created(void *queue, uint64_t asked);
uint64_t tau_opencl_bits_in(const uint64_t *list);
void tau_opencl_queue_described(void *queue, unsigned name, void *value);
int tau_opencl_times_read(void *event, int status);

/* extensions.c: what the program gets in place of `real`, the function that it looked up. */
void *tau_opencl_extension(const char *name, void *real);

#endif
