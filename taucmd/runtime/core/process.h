/* The life of a measured process. */
#ifndef TAU_PROCESS_H
#define TAU_PROCESS_H

#include "core/base.h"

/* Starts the runtime if it has not been. False if this process is not measured. */
bool tau_process_start(void);

/* Records the end of the process, for ways out that run no destructors. Signal-safe. */
TAU_EXPORT void tau_process_end(void);

/* Whether this executable is a shell or a launcher, which only passes the runtime on. */
bool tau_is_launcher(const char *executable);

/* Records who this process is: its host, command line and rank. */
/* The rank that a launcher's variables give this process, or NULL. `size` may be NULL too. */
const char *tau_launcher_rank(const char **size);

void tau_describe_process(const char *executable);

/* The rank in MPI's world, or -1 before MPI has started. */
extern TAU_HIDDEN atomic_int tau_mpi_rank;
TAU_EXPORT void tau_set_mpi_rank(int rank);

bool tau_is_in_trial(void);

/* Saves the profile so far. Outside a trial that is to files named `prefix`.N.C.T. */
void tau_process_dump(const char *prefix);

/* Outside a trial: has Python turn the raw file into profile.* files, and waits for it. With a
 * `dump_prefix`, the files get that name, and the raw file stays. */
void tau_finish_now(const char *raw_path, const char *dump_prefix);

#endif
