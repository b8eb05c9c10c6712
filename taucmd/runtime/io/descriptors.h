/* Which file a descriptor is, and the frame of every I/O wrapper. All of it leaves errno alone. */
#ifndef TAU_DESCRIPTORS_H
#define TAU_DESCRIPTORS_H

#include "blocking/blocking.h"
#include "core/files.h"
#include "core/label.h"

#define TAU_NO_FILE_YET (-1)

/* NULL if the call is not measured: sockets and pipes are communication, not I/O. */
struct tau_thread *tau_io_begin(const char *label, int fd, void *frame);
void tau_io_end(struct tau_thread *thread, int fd, enum tau_direction direction, long bytes,
                void *frame);

/* `name` is NULL for a descriptor that is closed, or whose file is not known. */
void tau_name_descriptor(int fd, const char *name);

/* Only a runtime that samples has it. */
__attribute__((weak)) __typeof__(tau_may_have_blocked) tau_may_have_blocked;

/* The body of a wrapper. `bytes` may use `result`. A call without a timer can still block. */
#define TAU_IO(name, call, fd, direction, bytes)                                                   \
  int descriptor = (fd);                                                                           \
  struct tau_thread *thread =                                                                      \
      tau_io_begin(TAU_LABEL(name, "TAU_IO"), descriptor, __builtin_frame_address(0));             \
  uint64_t start = !thread && tau_may_have_blocked && tau_watches_blocking() ? tau_now() : 0;      \
  __auto_type result = call;                                                                       \
  if (start) tau_may_have_blocked(NULL, __builtin_frame_address(0), start);                        \
  if (thread) tau_io_end(thread, descriptor, direction, (long)(bytes), __builtin_frame_address(0))

#endif
