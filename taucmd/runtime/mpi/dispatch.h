/* MPI is measured in two parts. The runtime exports every MPI function as a forwarder that knows
 * nothing of MPI's types, so it is harmless in a shell or beside a different MPI. At the first call
 * it looks for the MPI it was built for, and only then loads the wrappers, which link to that MPI.
 */
#ifndef TAU_MPI_DISPATCH_H
#define TAU_MPI_DISPATCH_H

#include "core/base.h"

extern TAU_HIDDEN bool tau_mpi_is_measured; /* known once a target has been resolved */

/* Generated, and indexed alike: the C functions, then those of PMPI, then Fortran's. The names
 * end with NULL. */
extern TAU_HIDDEN const char *const tau_mpi_names[];
extern TAU_HIDDEN void *_Atomic tau_mpi_targets[];
extern TAU_HIDDEN const char tau_mpi_soname[];

/* Finds and remembers where function `index` forwards to. */
void *tau_mpi_resolve(size_t index);

TAU_INLINE void *tau_mpi_target(size_t index) {
  void *target = atomic_load_explicit(&tau_mpi_targets[index], memory_order_acquire);
  return TAU_UNLIKELY(!target) ? tau_mpi_resolve(index) : target;
}

/* PMPI_X goes to MPI_X's wrapper when a Fortran binding calls it: see bindings.h. */
void *tau_pmpi_target(size_t index, size_t wrapper_index);

/* The wrappers' one export: gives a wrapper the function to call, and returns the wrapper; or
 * the function, if it has none. */
#define TAU_MPI_BIND "tau_mpi_bind"
TAU_EXPORT void *tau_mpi_bind(size_t index, void *real);

#endif
