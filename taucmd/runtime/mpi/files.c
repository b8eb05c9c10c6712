/* The bytes that MPI-IO moves, by file. */
#include <stdlib.h>

#include "core/settings.h"
#include "mpi/ranks.h"

/* Under tau_mpi_lock. A handle that comes again is of a new file. */
static struct open_file {
  struct open_file *next;
  MPI_File handle;
  struct tau_file events;
} *files;

static struct open_file *find(MPI_File handle) {
  struct open_file *file = files;
  while (file && file->handle != handle) file = file->next;
  return file;
}

void tau_mpi_opened(MPI_File handle, const char *name) {
  if (!tau_setting_is_on("TAU_TRACK_IO_PARAMS", false)) return;
  tau_mpi_lock();
  struct open_file *file = find(handle);
  if (!file && (file = malloc(sizeof *file))) {
    *file = (struct open_file){.next = files, .handle = handle};
    files = file;
  }
  if (file) file->events = tau_file_named("MPI-IO", name);
  tau_mpi_unlock();
}

void tau_mpi_file_moved(tau_t thread, MPI_File handle, enum tau_direction direction, double bytes,
                        const MPI_Status *status) {
  MPI_Count moved;
  if (status && PMPI_Get_elements_x(status, MPI_BYTE, &moved) == MPI_SUCCESS && moved >= 0 &&
      moved < bytes)
    bytes = (double)moved; /* A read can stop at the end of the file. */
  tau_mpi_lock();
  const struct open_file *file = find(handle);
  if (file) tau_count_io(thread, &file->events, direction, bytes);
  tau_mpi_unlock();
}
