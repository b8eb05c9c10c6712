/* Timers and phases. The call tree has all that happens in a timer below it, so a phase is a timer
 * that is also in the group TAU_PHASE. */
#ifndef TAUCMD_TIMERS_H
#define TAUCMD_TIMERS_H

#include "groups.h"

enum Tau_attribute { TAU_TIMERS_NAME, TAU_TIMERS_TYPE, TAU_TIMERS_GROUP_NAME };

TAU_BEGIN_FUNCTIONS
void Tau_start(const char *name);
void Tau_stop(const char *name);
void Tau_start_phase(const char *name);
void Tau_stop_phase(const char *name);
void Tau_dynamic_start(const char *name);
void Tau_dynamic_stop(const char *name);
void Tau_start_dynamic_phase(const char *name);
void Tau_stop_dynamic_phase(const char *name);

/* Handles are never freed, and equal arguments give the same one. */
void *Tau_timer(const char *name, const char *type, TauGroup_t group, const char *group_name);
void Tau_start_timer(void *timer);
void Tau_stop_timer(void *timer);
/* The name, then `gap`, then in brackets how often this thread has asked for it. */
const char *Tau_numbered(const char *name, const char *gap);
/* The handle of the innermost timer that has a name. NULL if its start was passed over. */
void *Tau_innermost_timer(void);
void Tau_stop_innermost(void);
void Tau_parameter(const char *name, long value);

const char *Tau_timer_attribute(void *timer, enum Tau_attribute which);
void Tau_set_timer_attribute(void *timer, enum Tau_attribute which, const char *text);
TauGroup_t Tau_timer_group(void *timer);
void Tau_set_timer_group(void *timer, TauGroup_t group);

int Tau_create_task(void);
void Tau_start_on_task(void *timer, int task);
void Tau_stop_on_task(void *timer, int task);
TAU_END_FUNCTIONS

#define TAU_NEW_TIMER(name, type, group, text)                                                     \
  Tau_timer(TAU_TEXT(name), TAU_TEXT(type), group, text)
#define TAU_NUMBERED(name, gap) Tau_numbered(TAU_TEXT(name), gap)
#define TAU_MAKE_ANEW(handle, make)                                                                \
  void *handle = 0;                                                                                \
  TAU_CALL(handle = make);

/* By name. */
#define TAU_START(name) TAU_CALL(Tau_start(TAU_TEXT(name)))
#define TAU_STOP(name) TAU_CALL(Tau_stop(TAU_TEXT(name)))
#define TAU_STATIC_TIMER_START(name) TAU_START(name)
#define TAU_STATIC_TIMER_STOP(name) TAU_STOP(name)
#define TAU_DYNAMIC_TIMER_START(name) TAU_CALL(Tau_dynamic_start(TAU_TEXT(name)));
#define TAU_DYNAMIC_TIMER_STOP(name) TAU_CALL(Tau_dynamic_stop(TAU_TEXT(name)));
#define TAU_STATIC_PHASE_START(name) TAU_CALL(Tau_start_phase(TAU_TEXT(name)))
#define TAU_STATIC_PHASE_STOP(name) TAU_CALL(Tau_stop_phase(TAU_TEXT(name)))
#define TAU_DYNAMIC_PHASE_START(name) TAU_CALL(Tau_start_dynamic_phase(TAU_TEXT(name)));
#define TAU_DYNAMIC_PHASE_STOP(name) TAU_CALL(Tau_stop_dynamic_phase(TAU_TEXT(name)));

/* By handle. */
#define TAU_PROFILE_TIMER(timer, name, type, group)                                                \
  TAU_MAKE_ONCE(timer, TAU_NEW_TIMER(name, type, group, #group))
#define TAU_PROFILE_TIMER_DYNAMIC(timer, name, type, group)                                        \
  TAU_MAKE_ANEW(timer, TAU_NEW_TIMER(name, type, group, #group))
#define TAU_PROFILE_CREATE_DYNAMIC(timer, name, type, group)                                       \
  TAU_MAKE_ANEW(timer, TAU_NEW_TIMER(name, type, group, #group))
#define TAU_PROFILE_CREATE_DYNAMIC_AUTO(timer, name, type, group)                                  \
  TAU_MAKE_ANEW(timer, TAU_NEW_TIMER(TAU_NUMBERED(name, ""), type, group, #group))
#define TAU_CREATE_DYNAMIC_AUTO TAU_PROFILE_CREATE_DYNAMIC_AUTO
#define TAU_PROFILE_DECLARE_TIMER(timer) static void *timer;
#define TAU_PROFILE_CREATE_TIMER(timer, name, type, group)                                         \
  TAU_CALL(timer = TAU_NEW_TIMER(name, type, group, #group));
#define TAU_PROFILE_START(timer) TAU_CALL(Tau_start_timer(timer));
#define TAU_PROFILE_STOP(timer) TAU_CALL(Tau_stop_timer(timer));
#define TAU_PROFILER_CREATE(timer, name, type, group)                                              \
  TAU_CALL(timer = TAU_NEW_TIMER(name, type, group, #group));
#define TAU_PROFILER_START(timer) TAU_PROFILE_START(timer)
#define TAU_PROFILER_STOP(timer) TAU_PROFILE_STOP(timer)

#define TAU_PHASE_CREATE_STATIC(phase, name, type, group)                                          \
  TAU_MAKE_ONCE(phase##_phase, TAU_NEW_TIMER(name, type, group, #group "|TAU_PHASE"))
#define TAU_PHASE_CREATE_DYNAMIC(phase, name, type, group)                                         \
  TAU_MAKE_ANEW(phase##_phase, TAU_NEW_TIMER(name, type, group, #group "|TAU_PHASE"))
#define TAU_PHASE_CREATE_DYNAMIC_AUTO(phase, name, type, group)                                    \
  TAU_MAKE_ANEW(phase##_phase,                                                                     \
                TAU_NEW_TIMER(TAU_NUMBERED(name, ""), type, group, #group "|TAU_PHASE"))
#define TAU_PHASE_START(phase) TAU_PROFILE_START(phase##_phase)
#define TAU_PHASE_STOP(phase) TAU_PROFILE_STOP(phase##_phase)

/* Shared by several files, through a function that gives the handle. */
#define TAU_GLOBAL_TIMER_EXTERNAL(timer)                                                           \
  extern void *tau_global_##timer(void) __attribute__((no_instrument_function));
#define TAU_DEFINE_GLOBAL(timer, make)                                                             \
  TAU_GLOBAL_TIMER_EXTERNAL(timer)                                                                 \
  void *tau_global_##timer(void) {                                                                 \
    TAU_MAKE_ONCE(tau_handle, make)                                                                \
    return tau_handle;                                                                             \
  }
#define TAU_GLOBAL_TIMER(timer, name, type, group)                                                 \
  TAU_DEFINE_GLOBAL(timer, TAU_NEW_TIMER(name, type, group, #group))
#define TAU_GLOBAL_TIMER_START(timer) TAU_PROFILE_START(tau_global_##timer())
#define TAU_GLOBAL_TIMER_STOP() TAU_CALL(Tau_stop_innermost());
#define TAU_GLOBAL_PHASE_EXTERNAL(phase) TAU_GLOBAL_TIMER_EXTERNAL(phase##_phase)
#define TAU_GLOBAL_PHASE(phase, name, type, group)                                                 \
  TAU_DEFINE_GLOBAL(phase##_phase, TAU_NEW_TIMER(name, type, group, #group "|TAU_PHASE"))
#define TAU_GLOBAL_PHASE_START(phase) TAU_PROFILE_START(tau_global_##phase##_phase())
#define TAU_GLOBAL_PHASE_STOP(phase) TAU_PROFILE_STOP(tau_global_##phase##_phase())

/* For the rest of the enclosing block. TAU_SCOPED need only make its handle once. */
#if defined(PROFILING_ON) && defined(__cplusplus)
struct Tau_scoped_timer {
  void *timer;
  TAU_UNTIMED explicit Tau_scoped_timer(void *started) : timer(started) { Tau_start_timer(timer); }
  TAU_UNTIMED ~Tau_scoped_timer() { Tau_stop_timer(timer); }
};
#define TAU_SCOPE_OF(timer) Tau_scoped_timer TAU_JOINED(tau_scope_, __LINE__)(timer);
#define TAU_SCOPED(make)                                                                           \
  static void *const TAU_JOINED(tau_timer_, __LINE__) = make;                                      \
  TAU_SCOPE_OF(TAU_JOINED(tau_timer_, __LINE__))
#elif defined(PROFILING_ON)
TAU_UNTIMED static __inline__ void Tau_stop_scoped(void **timer) { Tau_stop_timer(*timer); }
#define TAU_SCOPE_OF(timer)                                                                        \
  void *TAU_JOINED(tau_scope_, __LINE__) __attribute__((cleanup(Tau_stop_scoped))) = timer;        \
  Tau_start_timer(TAU_JOINED(tau_scope_, __LINE__));
#define TAU_SCOPED(make) TAU_SCOPE_OF(make)
#else
#define TAU_SCOPE_OF(timer) TAU_CALL(timer);
#define TAU_SCOPED(make) TAU_CALL(make);
#endif
#define TAU_PROFILE(name, type, group) TAU_SCOPED(TAU_NEW_TIMER(name, type, group, #group))
#define TAU_PHASE(name, type, group)                                                               \
  TAU_SCOPED(TAU_NEW_TIMER(name, type, group, #group "|TAU_PHASE"))
#define TAU_DYNAMIC_PROFILE(name, type, group)                                                     \
  TAU_SCOPE_OF(TAU_NEW_TIMER(TAU_NUMBERED(name, " "), type, group, #group))
#define TAU_DYNAMIC_SCOPED_PHASE(name, type, group)                                                \
  TAU_SCOPE_OF(TAU_NEW_TIMER(TAU_NUMBERED(name, " "), type, group, #group "|TAU_PHASE"))

#define TAU_PROFILE_PARAM1L(value, name) TAU_CALL(Tau_parameter(TAU_TEXT(name), value))
#define TAU_PROFILE_STMT(statement) TAU_ONLY(statement;)

#define TAU_GET_ATTRIBUTE(timer, which) TAU_ANSWER(Tau_timer_attribute(timer, which), "")
#define TAU_SET_ATTRIBUTE(timer, which, text)                                                      \
  TAU_CALL(Tau_set_timer_attribute(timer, which, TAU_TEXT(text)));
#define TAU_PROFILE_TIMER_GET_NAME(timer) TAU_GET_ATTRIBUTE(timer, TAU_TIMERS_NAME)
#define TAU_PROFILE_TIMER_GET_TYPE(timer) TAU_GET_ATTRIBUTE(timer, TAU_TIMERS_TYPE)
#define TAU_PROFILE_TIMER_GET_GROUP_NAME(timer) TAU_GET_ATTRIBUTE(timer, TAU_TIMERS_GROUP_NAME)
#define TAU_PROFILE_TIMER_GET_GROUP(timer) TAU_ANSWER(Tau_timer_group(timer), TAU_DEFAULT)
#define TAU_PROFILE_TIMER_SET_NAME(timer, name) TAU_SET_ATTRIBUTE(timer, TAU_TIMERS_NAME, name)
#define TAU_PROFILE_TIMER_SET_TYPE(timer, type) TAU_SET_ATTRIBUTE(timer, TAU_TIMERS_TYPE, type)
#define TAU_PROFILE_TIMER_SET_GROUP_NAME(timer, name)                                              \
  TAU_SET_ATTRIBUTE(timer, TAU_TIMERS_GROUP_NAME, name)
#define TAU_PROFILE_TIMER_SET_GROUP(timer, group) TAU_CALL(Tau_set_timer_group(timer, group));
#define TAU_PROFILE_SET_GROUP_NAME(name)                                                           \
  TAU_PROFILE_TIMER_SET_GROUP_NAME(Tau_innermost_timer(), name)

/* On a task, which is a thread of the profile that no thread of the program stands behind. */
#define TAU_CREATE_TASK(task) ((task) = TAU_ANSWER(Tau_create_task(), 0))
#define TAU_PROFILER_START_TASK(timer, task) TAU_CALL(Tau_start_on_task(timer, task));
#define TAU_PROFILER_STOP_TASK(timer, task) TAU_CALL(Tau_stop_on_task(timer, task));
#define TAU_START_TASK(name, task)                                                                 \
  TAU_CALL(Tau_start_on_task(TAU_NEW_TIMER(name, "", TAU_USER, "TAU_USER"), task))
#define TAU_STOP_TASK(name, task)                                                                  \
  TAU_CALL(Tau_stop_on_task(TAU_NEW_TIMER(name, "", TAU_USER, "TAU_USER"), task))

#endif
