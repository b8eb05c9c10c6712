/* Time off the CPU. It is what elapsed time has more than the thread's CPU time, and is looked for
 * at each sample and after each long gap between events. The caller has claimed the thread. */
#ifndef TAU_OFF_CPU_H
#define TAU_OFF_CPU_H

#include "core/thread.h"

#define TAU_LONG_GAP_NS 100000 /* a timer that ran this long without an event may have slept */

void tau_off_cpu_start(struct tau_thread *thread);

/* Charges to `timer` what was spent off the CPU since the last look. Returns the CPU time in ns. */
uint64_t tau_account_off_cpu(struct tau_thread *thread, struct tau_node *timer, uint64_t now);

/* The same after a call that began at `start` and has just returned, but for the ticks that the
 * call was blocked. Those are returned, for the caller to charge. */
uint64_t tau_take_blocked(struct tau_thread *thread, uint64_t start, uint64_t now);

#endif
