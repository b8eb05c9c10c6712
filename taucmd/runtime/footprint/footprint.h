#ifndef TAU_FOOTPRINT_H
#define TAU_FOOTPRINT_H

#include "core/thread.h"

/* Reads the resident memory and its high-water mark now. The thread's state is claimed. */
void tau_note_footprint(struct tau_thread *thread);

#endif
