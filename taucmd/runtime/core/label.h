/* Labels: the names of timers, frames and events that have no address in the program.
 *
 * A label is one string of up to four fields: name, group, file and line. Its address is its key in
 * the call tree, so it must stay where it is: it is a literal, or it comes from tau_label. */
#ifndef TAU_LABEL_H
#define TAU_LABEL_H

#include "core/base.h"

#define TAU_FIELD_END "\x1f"
#define TAU_LABEL(name, group) name TAU_FIELD_END group
/* An event's group can be its kind, one of the TAU_EVENT_ macros that taucmd/event_kinds.py has the
 * compiler define. Most kinds need no name. */
#define TAU_EVENT_OF(kind) TAU_LABEL("", kind)
/* As an event's group: the event is also reported for each call path that it happened in. */
#define TAU_WITH_CONTEXT "context"
/* As an event's group: the profile has its values in another form. */
#define TAU_TRACE_ONLY "trace only"

/* The one copy of this label. `file` may be NULL. Long fields are cut. Safe in a signal handler. */
TAU_EXPORT const char *tau_label(const char *name, const char *group, const char *file, int line);

/* The one copy of a label that is already spelled out. */
const char *tau_label_like(const char *text);

/* Copies a label's first field into `name`. */
void tau_label_name(const char *label, char *name, size_t size);

void tau_labels_after_fork(void);

#endif
