/* The events of reading and writing one file, for POSIX, stdio and MPI-IO alike. */
#ifndef TAU_FILES_H
#define TAU_FILES_H

#include "core/base.h"

struct tau_thread;

enum tau_direction { TAU_READ, TAU_WRITE };

/* Labels, by direction. */
struct tau_file {
  const char *bytes[2], *bandwidth[2], *seconds[2];
};

/* `layer` is "MPI-IO", or empty. */
TAU_EXPORT struct tau_file tau_file_named(const char *layer, const char *name);

/* For the innermost open timer, which is the call that moved them. */
TAU_EXPORT void tau_count_io(struct tau_thread *thread, const struct tau_file *file,
                             enum tau_direction direction, double bytes);

#endif
