/* Loose timers start and stop by calls, not with a function: regions that the user marks, OpenMP
 * constructs, and the functions of interpreters. One ends at the latest with the timed function
 * that it was started in. */
#ifndef TAU_LOOSE_H
#define TAU_LOOSE_H

#include "core/thread.h"

/* These claim the calling thread's state themselves. */
TAU_EXPORT void tau_start_loose(const char *label, uintptr_t anchor);
/* Timers that were started after it go on running. Does nothing if it is not running. */
TAU_EXPORT void tau_stop_loose(const char *label);

/* For the rest, the caller has claimed it. */

/* `node` may be NULL. `anchor` is its owner's to use. Samples below the timer are unwound as far
 * as its parent's are, unless the owner then lowers `limit`. */
bool tau_open_loose(struct tau_thread *thread, struct tau_node *node, uintptr_t anchor);

/* For a timer that turns out to have started at the last event. */
bool tau_push_loose(struct tau_thread *thread, struct tau_node *node, uint64_t start);

/* The innermost open loose timer with this label, or NULL. */
struct tau_frame *tau_find_loose(struct tau_thread *thread, const char *label);

/* The innermost open loose timer with this anchor, or NULL. */
struct tau_frame *tau_find_anchor(struct tau_thread *thread, const void *anchor);

/* Closes `frame` and all timers inside it. */
void tau_close_through(struct tau_thread *thread, const struct tau_frame *frame);

/* Closes `frame` alone: the timers inside it move to its parent. */
void tau_close_only(struct tau_thread *thread, const struct tau_frame *frame);

#endif
