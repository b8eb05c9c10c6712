#ifndef TAU_POWER_H
#define TAU_POWER_H

#include "core/thread.h"

/* Reads the energy used since the last reading, even without --power. Not for a signal handler. The
 * thread's state is claimed. */
void tau_note_power(struct tau_thread *thread);

#endif
