/* The world: all the job's processes. MPI_Init gives it as MPI_COMM_WORLD. A program that uses
 * sessions must not touch that, and has it as the process set mpi://WORLD. */
#ifndef TAU_MPI_WORLD_H
#define TAU_MPI_WORLD_H

#include "mpi/messages.h"

/* Gives MPI_UNDEFINED for a process that is not in our world. Asks no other process. */
void tau_translate_to_world(MPI_Group group, int count, const int *ranks, int *world_ranks);

#endif
