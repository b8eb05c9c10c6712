/* What the files of the API for instrumented source share. */
#ifndef TAU_API_H
#define TAU_API_H

#include "core/thread.h"
#include "include/TAU.h"

#define TAU_MAX_NAME 600
#define TAU_USER_GROUP "TAU_USER"
#define TAU_AS_PHASE "|TAU_PHASE" /* after the name of a group */
#define TAU_ROOT_NAME ".TAU application"

/* timers.c. A timer's handle is its label, so handles and names can be mixed. `sp` is that of the
 * API's function: samples below the timer are unwound as far as that function's caller. */
void tau_api_start(const char *label, uintptr_t sp);
void tau_api_stop(const char *label, uintptr_t sp);
/* Once this is set, each start asks whether its group is on, and whether gauges are due. */
extern TAU_HIDDEN atomic_bool tau_api_checks_starts;
/* Once this is set, a stop without a start is no mistake. */
extern TAU_HIDDEN atomic_bool tau_api_skips_some;
/* Whether the timer that the calling thread last asked to start is off or throttled, and has not
 * been stopped. The innermost open timer is then not the one that the program means. */
bool tau_api_start_was_skipped(const struct tau_thread *thread);
/* The anchor of the timer that stands for a parameter's value. It ends with the timer above. */
#define TAU_OF_PARAMETER 2

/* parameters.c */
void tau_api_parameter(const char *name, long value, uintptr_t sp);

/* dynamic.c. The label of `name` with an iteration after it. */
const char *tau_iteration_label(const char *name, const char *group, int iteration);
/* Counts a call of this timer on the calling thread, and gives its label with that number. */
const char *tau_numbered_label(const char *label);
bool tau_is_numbered_from(const char *numbered, const char *label);

/* groups.c */
bool tau_group_is_on(TauGroup_t group);
/* The name that the program gave this very group, or NULL. */
const char *tau_name_of_group(TauGroup_t group);

/* attributes.c. A label as the profile will show it, after any renaming. */
const char *tau_shown_label(const char *label);
/* The same for the label of a node; NULL if it has none. */
const char *tau_shown_label_of(const struct tau_node *node);
void tau_repeat_renamings(void);

/* tasks.c */
void tau_number_threads_anew(void);
void tau_number_thread(struct tau_thread *thread);
/* The state of a task, or else that of the calling thread; NULL if it cannot be had. All time up to
 * now is with its timers. */
struct tau_thread *tau_claim_task(int task, uintptr_t sp);
void tau_release_task(struct tau_thread *thread);

/* gauges.c */
void tau_read_due_gauges(void);

#endif
