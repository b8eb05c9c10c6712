/* Getting mapped files to the host that finishes the trial. Over NFS, what is written through a
 * mapping stays on this host until the file is synced or closed. */
#ifndef TAU_SYNC_H
#define TAU_SYNC_H

#include "core/base.h"

/* Whether the file is on a kind of file system that all its readers see through one kernel. */
bool tau_is_local(const char *path);

/* If the file is not local, keeps it open: the kernel closes it even after SIGKILL, and so sends it
 * on. */
void tau_send_at_death(const char *path);

/* Returns once all that was written to the file has reached its disk or server. */
void tau_sync_file(const char *path);

#endif
