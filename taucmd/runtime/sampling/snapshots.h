/* Snapshots of a thread's registers, for the analysis of loops: see struct tau_snapshot_record.
 * They are few, and come ever more rarely. All of this is safe in a signal handler. */
#ifndef TAU_SNAPSHOTS_H
#define TAU_SNAPSHOTS_H

#include "core/thread.h"

void tau_snapshots_start_process(void);
void tau_snapshots_stop_thread(void);

/* At each sample, with the thread's state claimed. The less that follows it, the better. */
void tau_snapshot_if_due(struct tau_thread *thread, void *context);

/* At the signal for a snapshot's second moment. Only that one has the code POLL_HUP. */
void tau_finish_snapshot(void *context);

#endif
