/* What a program can ask about its own profile while it runs. Where nothing is measured, lists are
 * empty and figures are 0. Arrays come from calloc, and the program may free them. */
#ifndef TAUCMD_QUERIES_H
#define TAUCMD_QUERIES_H

#include "calls.h"

/* The length that programs give their arrays of values. We fill in one: microseconds. */
#ifndef TAU_MAX_COUNTERS
#define TAU_MAX_COUNTERS 25
#endif
#define TAU_OWN_THREAD (-1) /* as a task */

struct Tau_timer_totals {
  long calls, child_calls;
  double exclusive, inclusive;
};

struct Tau_event_totals {
  long count;
  double max, min, mean, sum_of_squares;
};

TAU_BEGIN_FUNCTIONS
/* These three add to totals that start at 0. */
void Tau_total_timer(void *timer, int task, struct Tau_timer_totals *totals);
void Tau_total_timers_named(const char *name, struct Tau_timer_totals *totals);
void Tau_total_events_named(const char *name, struct Tau_event_totals *totals);
void Tau_list_timers(const char ***names, int *count);
void Tau_list_events(const char ***names, int *count);

/* A place is an open timer on the calling thread's call path. */
void *Tau_current_place(void);
void *Tau_place_above(void *place);
const char *Tau_place_name(void *place);
TAU_END_FUNCTIONS

#define TAU_NEW_ARRAY(type, count)                                                                 \
  TAU_AS(type *, __builtin_calloc((count) > 0 ? TAU_AS(unsigned, count) : 1, sizeof(type)))

TAU_UNTIMED static __inline__ struct Tau_timer_totals Tau_totals_of(void *timer, int task) {
  struct Tau_timer_totals totals = {0, 0, 0, 0};
  TAU_CALL(Tau_total_timer(timer, task, &totals));
  return totals;
}

/* Programs pass both an array and its address. */
TAU_UNTIMED static __inline__ void Tau_put_value(void *values, double value) {
  *TAU_AS(double *, values) = value;
}

TAU_UNTIMED static __inline__ void Tau_list_counters(void *list, int *count) {
  const char **names = TAU_NEW_ARRAY(const char *, 1);
  if (names) names[0] = "TIME";
  *TAU_AS(const char ***, list) = names;
  *count = names != 0;
}

TAU_UNTIMED static __inline__ double *Tau_boxed(double value) {
  double *values = TAU_NEW_ARRAY(double, 1);
  if (values) *values = value;
  return values;
}

TAU_UNTIMED static __inline__ void Tau_timer_table(const char *const *names, int count,
                                                   double ***exclusive, double ***inclusive,
                                                   int **calls, int **child_calls) {
  int i;
  *exclusive = TAU_NEW_ARRAY(double *, count);
  *inclusive = TAU_NEW_ARRAY(double *, count);
  *calls = TAU_NEW_ARRAY(int, count);
  *child_calls = TAU_NEW_ARRAY(int, count);
  for (i = 0; i < count && *exclusive && *inclusive && *calls && *child_calls; i++) {
    struct Tau_timer_totals totals = {0, 0, 0, 0};
    TAU_CALL(Tau_total_timers_named(names[i], &totals));
    (*exclusive)[i] = Tau_boxed(totals.exclusive);
    (*inclusive)[i] = Tau_boxed(totals.inclusive);
    (*calls)[i] = TAU_AS(int, totals.calls);
    (*child_calls)[i] = TAU_AS(int, totals.child_calls);
  }
}

TAU_UNTIMED static __inline__ void Tau_event_table(const char *const *names, int count,
                                                   int **counts, double **max, double **min,
                                                   double **mean, double **squares) {
  int i;
  *counts = TAU_NEW_ARRAY(int, count);
  *max = TAU_NEW_ARRAY(double, count);
  *min = TAU_NEW_ARRAY(double, count);
  *mean = TAU_NEW_ARRAY(double, count);
  *squares = TAU_NEW_ARRAY(double, count);
  for (i = 0; i < count && *counts && *max && *min && *mean && *squares; i++) {
    struct Tau_event_totals totals = {0, 0, 0, 0, 0};
    TAU_CALL(Tau_total_events_named(names[i], &totals));
    (*counts)[i] = TAU_AS(int, totals.count);
    (*max)[i] = totals.max;
    (*min)[i] = totals.min;
    (*mean)[i] = totals.mean;
    (*squares)[i] = totals.sum_of_squares;
  }
}

#define TAU_LIST(list, names, count) (names) = 0, (count) = 0, TAU_CALL(list(&(names), &(count)));
#define TAU_GET_FUNC_NAMES(names, count) TAU_LIST(Tau_list_timers, names, count)
#define TAU_GET_EVENT_NAMES(names, count) TAU_LIST(Tau_list_events, names, count)
#define TAU_GET_COUNTER_NAMES(names, count) Tau_list_counters(&(names), &(count));
#define TAU_GET_FUNC_VALS(names, count, exclusive, inclusive, calls, child_calls, counters,        \
                          counter_count)                                                           \
  Tau_timer_table(names, count, &(exclusive), &(inclusive), &(calls), &(child_calls)),             \
      TAU_GET_COUNTER_NAMES(counters, counter_count)
#define TAU_GET_EVENT_VALS(names, count, counts, max, min, mean, squares)                          \
  Tau_event_table(names, count, &(counts), &(max), &(min), &(mean), &(squares));

/* Where nothing is measured, a handle is never set, so it must not be read. */
#define TAU_TOTALS(timer, task) Tau_totals_of(TAU_ANSWER(timer, 0), task)
#define TAU_PROFILER_GET_CALLS_TASK(timer, into, task) (*(into) = TAU_TOTALS(timer, task).calls)
#define TAU_PROFILER_GET_CHILD_CALLS_TASK(timer, into, task)                                       \
  (*(into) = TAU_TOTALS(timer, task).child_calls)
#define TAU_PROFILER_GET_INCLUSIVE_VALUES_TASK(timer, into, task)                                  \
  Tau_put_value(into, TAU_TOTALS(timer, task).inclusive)
#define TAU_PROFILER_GET_EXCLUSIVE_VALUES_TASK(timer, into, task)                                  \
  Tau_put_value(into, TAU_TOTALS(timer, task).exclusive)
#define TAU_PROFILER_GET_COUNTER_INFO_TASK(names, count, task)                                     \
  (void)(task), Tau_list_counters(names, count);
#define TAU_PROFILER_GET_CALLS(timer, into) TAU_PROFILER_GET_CALLS_TASK(timer, into, TAU_OWN_THREAD)
#define TAU_PROFILER_GET_CHILD_CALLS(timer, into)                                                  \
  TAU_PROFILER_GET_CHILD_CALLS_TASK(timer, into, TAU_OWN_THREAD);
#define TAU_PROFILER_GET_INCLUSIVE_VALUES(timer, into)                                             \
  TAU_PROFILER_GET_INCLUSIVE_VALUES_TASK(timer, into, TAU_OWN_THREAD);
#define TAU_PROFILER_GET_EXCLUSIVE_VALUES(timer, into)                                             \
  TAU_PROFILER_GET_EXCLUSIVE_VALUES_TASK(timer, into, TAU_OWN_THREAD);
#define TAU_PROFILER_GET_COUNTER_INFO(names, count) Tau_list_counters(names, count);

#define TAU_QUERY_DECLARE_EVENT(place) void *place = 0;
#define TAU_QUERY_GET_CURRENT_EVENT(place) place = TAU_ANSWER(Tau_current_place(), 0);
#define TAU_QUERY_GET_PARENT_EVENT(place) place = TAU_ANSWER(Tau_place_above(place), 0);
#define TAU_QUERY_GET_EVENT_NAME(place, name) name = TAU_ANSWER(Tau_place_name(place), 0);

/* These have no meaning here. */
#define TAU_KEEP_MEASURED(timer, value, task)                                                      \
  TAU_CALL(((void)(timer), (void)(value), (void)(task), Tau_note("only measured")))
#define TAU_PROFILER_SET_CALLS_TASK TAU_KEEP_MEASURED
#define TAU_PROFILER_SET_CHILD_CALLS_TASK TAU_KEEP_MEASURED
#define TAU_PROFILER_SET_INCLUSIVE_VALUES_TASK TAU_KEEP_MEASURED
#define TAU_PROFILER_SET_EXCLUSIVE_VALUES_TASK TAU_KEEP_MEASURED

#endif
