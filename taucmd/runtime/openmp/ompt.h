/* The part of OpenMP 5's tool interface that we use, as the specification numbers it. gcc ships no
 * omp-tools.h. */
#ifndef TAU_OMPT_H
#define TAU_OMPT_H

#include <stdint.h>

typedef union {
  uint64_t value;
  void *ptr;
} ompt_data_t;

typedef struct {
  ompt_data_t exit_frame, enter_frame;
} ompt_frame_t;

typedef void (*ompt_function_t)(void);
typedef ompt_function_t (*ompt_lookup_t)(const char *name);
typedef int (*ompt_set_callback_t)(int event, ompt_function_t callback);

typedef struct {
  int (*initialize)(ompt_lookup_t lookup, int device, ompt_data_t *tool_data);
  void (*finalize)(ompt_data_t *tool_data);
  ompt_data_t tool_data;
} ompt_start_tool_result_t;

enum {
  ON_PARALLEL_BEGIN = 3,
  ON_PARALLEL_END = 4,
  ON_TASK_CREATE = 5,
  ON_TASK_SCHEDULE = 6,
  ON_IMPLICIT_TASK = 7,
  ON_DEVICE_INITIALIZE = 12,
  ON_SYNC_REGION_WAIT = 16,
  ON_WORK = 20,
  ON_MUTEX_ACQUIRE = 26,
  ON_MUTEX_ACQUIRED = 27,
  ON_TARGET = 33, /* These three are the forms that OpenMP 5.1 ends in _emi. */
  ON_TARGET_DATA_OP = 34,
  ON_TARGET_SUBMIT = 35,
};

enum { SCOPE_BEGIN = 1, SCOPE_END = 2 }; /* The two can come as one. */
enum { TARGET = 1, TARGET_ENTER_DATA, TARGET_EXIT_DATA, TARGET_UPDATE, TARGET_NOWAIT = 8 };
enum { DATA_TO_DEVICE = 2, DATA_FROM_DEVICE = 3, DATA_ASYNC = 16 };
enum { SYNC_TASKWAIT = 5, SYNC_TASKGROUP = 6 };
enum { MUTEX_CRITICAL = 5, MUTEX_ATOMIC = 6, MUTEX_ORDERED = 7 };
enum { TASK_INITIAL = 1, TASK_EXPLICIT = 4 };
enum { TASK_YIELD = 2, TASK_SWITCH = 7 };
/* Later runtimes number a loop from 10 to 13, by its schedule. */
enum { WORK_LOOP = 1, WORK_SECTIONS = 2, WORK_SINGLE = 3, WORK_SHARE = 5, WORK_STATIC_LOOP = 10 };

#endif
