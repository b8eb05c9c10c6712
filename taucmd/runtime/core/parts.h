/* The parts of a run that the program wants measured. Recording goes on all along: finishing leaves
 * out the rest. */
#ifndef TAU_PARTS_H
#define TAU_PARTS_H

#include "core/base.h"

/* With the level that the program gave to MPI_Pcontrol. */
TAU_EXPORT void tau_control_parts(int level);

#endif
