/* TAU's Fortran API. A handle is `integer, save :: handle(2) = 0`. Strings' lengths come last. */
#include <stdio.h>
#include <string.h>

#include "api/api.h"
#include "core/label.h"
#include "core/thread.h"

#define LOWEST_ADDRESS 65536
#define ROUTINE(name, ...)                                                                         \
  TAU_EXPORT void name(__VA_ARGS__);                                                               \
  void name(__VA_ARGS__)
#define TEXT(text, length) trimmed((char[TAU_MAX_NAME]){""}, text, length)

/* Compilers before gfortran 8 pass a length of 32 bits, so only those are read. */
typedef unsigned length_t;

static const char *trimmed(char *copy, const char *text, length_t length) {
  while (length && text[length - 1] == ' ') length--;
  for (; length && *text == ' '; length--) text++;
  *(char *)mempcpy(copy, text, length < TAU_MAX_NAME ? length : TAU_MAX_NAME - 1) = '\0';
  return copy;
}

/* TAU's guide has some calls pass a name's length as an argument, and TAU's examples do not. The
 * compiler's length then comes after that one, which is an address and so far larger. */
static length_t length_among(uintptr_t first, length_t second) {
  return first < LOWEST_ADDRESS ? (length_t)first : second;
}

/* An array of integers need not be aligned for a pointer. */
static void *load(const int *handle) {
  void *pointer;
  memcpy(&pointer, handle, sizeof pointer);
  return pointer;
}

static void store(int *handle, const void *pointer) { memcpy(handle, &pointer, sizeof pointer); }

#define GROUP_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

/* A name can start with its group, as in 'SOLVER>relax'. `phase` is TAU_AS_PHASE or empty. */
static void make_timer(int *handle, const char *name, const char *phase) {
  char group_name[TAU_MAX_NAME] = "TAU_DEFAULT", text[TAU_MAX_NAME + sizeof TAU_AS_PHASE];
  size_t length = strspn(name, GROUP_LETTERS);
  if (length && name[length] == '>' && name[length + 1]) {
    snprintf(group_name, sizeof group_name, "%.*s", (int)length, name);
    name += length + 1;
  }
  snprintf(text, sizeof text, "%s%s", group_name, phase);
  store(handle, Tau_timer(name, "", Tau_group_named(group_name), text));
}

static void make_numbered(int *handle, const char *name, int iteration, const char *phase) {
  char text[TAU_MAX_NAME];
  snprintf(text, sizeof text, "%.380s[%d]", name, iteration);
  make_timer(handle, text, phase);
}

/* A routine without arguments. */
#define PLAIN(name, call)                                                                          \
  ROUTINE(name, void) { call; }

#define BY_NAME(start, stop, group)                                                                \
  ROUTINE(start, const char *name, length_t length) {                                              \
    tau_api_start(tau_label(TEXT(name, length), group, NULL, 0), TAU_OWN_SP());                    \
  }                                                                                                \
  ROUTINE(stop, const char *name, length_t length) {                                               \
    tau_api_stop(tau_label(TEXT(name, length), group, NULL, 0), TAU_OWN_SP());                     \
  }
BY_NAME(tau_start_, tau_stop_, TAU_USER_GROUP)
BY_NAME(tau_static_timer_start_, tau_static_timer_stop_, TAU_USER_GROUP)
BY_NAME(tau_static_phase_start_, tau_static_phase_stop_, TAU_USER_GROUP TAU_AS_PHASE)

#define BY_ITERATION(start, stop, group)                                                           \
  ROUTINE(start, const int *iteration, const char *name, length_t length) {                        \
    tau_api_start(tau_iteration_label(TEXT(name, length), group, *iteration), TAU_OWN_SP());       \
  }                                                                                                \
  ROUTINE(stop, const int *iteration, const char *name, length_t length) {                         \
    tau_api_stop(tau_iteration_label(TEXT(name, length), group, *iteration), TAU_OWN_SP());        \
  }
BY_ITERATION(tau_dynamic_timer_start_, tau_dynamic_timer_stop_, TAU_USER_GROUP)
BY_ITERATION(tau_dynamic_phase_start_, tau_dynamic_phase_stop_, TAU_USER_GROUP TAU_AS_PHASE)

#define BY_HANDLE(make, make_dynamic, also_dynamic, make_iteration, start, stop, phase)            \
  ROUTINE(make, int *handle, const char *name, length_t length) {                                  \
    if (!load(handle)) make_timer(handle, TEXT(name, length), phase);                              \
  }                                                                                                \
  ROUTINE(make_dynamic, int *handle, const char *name, length_t length) {                          \
    make_timer(handle, TEXT(name, length), phase);                                                 \
  }                                                                                                \
  ROUTINE(also_dynamic, int *handle, const char *name, length_t length) {                          \
    make_timer(handle, TEXT(name, length), phase);                                                 \
  }                                                                                                \
  ROUTINE(make_iteration, const int *iteration, int *handle, const char *name, length_t length) {  \
    make_numbered(handle, TEXT(name, length), *iteration, phase);                                  \
  }                                                                                                \
  ROUTINE(start, const int *handle) { tau_api_start(load(handle), TAU_OWN_SP()); }                 \
  ROUTINE(stop, const int *handle) { tau_api_stop(load(handle), TAU_OWN_SP()); }
BY_HANDLE(tau_profile_timer_, tau_profile_timer_dynamic_, tau_profile_create_dynamic_,
          tau_profile_dynamic_iter_, tau_profile_start_, tau_profile_stop_, "")
BY_HANDLE(tau_phase_create_static_, tau_phase_create_dynamic_, tau_dynamic_phase_,
          tau_phase_dynamic_iter_, tau_phase_start_, tau_phase_stop_, TAU_AS_PHASE)

ROUTINE(tau_profile_param_1l_, const char *name, const int *value, length_t length) {
  tau_api_parameter(TEXT(name, length), *value, TAU_OWN_SP());
}
ROUTINE(tau_profile_param1l_, const char *name, const int *value, uintptr_t third,
        length_t fourth) {
  tau_api_parameter(TEXT(name, length_among(third, fourth)), *value, TAU_OWN_SP());
}

#define GROUP_SWITCH(by_bits, by_name, all, enabled)                                               \
  ROUTINE(by_bits, const unsigned *group) { Tau_set_groups_enabled(*group, enabled); }             \
  ROUTINE(by_name, const char *name, length_t length) {                                            \
    Tau_set_groups_enabled(Tau_group_named(TEXT(name, length)), enabled);                          \
  }                                                                                                \
  PLAIN(all, Tau_set_groups_enabled(TAU_DEFAULT, enabled))
GROUP_SWITCH(tau_enable_group_, tau_enable_group_name_, tau_enable_all_groups_, true)
GROUP_SWITCH(tau_disable_group_, tau_disable_group_name_, tau_disable_all_groups_, false)
PLAIN(tau_enable_instrumentation_, Tau_set_enabled(true))
PLAIN(tau_disable_instrumentation_, Tau_set_enabled(false))

#define EVENT(make, trigger, trigger_on_task, by_name, by_name_on_task, with_context)              \
  ROUTINE(make, int *handle, const char *name, length_t length) {                                  \
    if (!load(handle)) store(handle, Tau_event(TEXT(name, length), with_context));                 \
  }                                                                                                \
  ROUTINE(trigger, const int *handle, const double *value) { Tau_trigger(load(handle), *value); }  \
  ROUTINE(trigger_on_task, const int *handle, const double *value, const int *task) {              \
    Tau_trigger_on_task(load(handle), *value, *task);                                              \
  }                                                                                                \
  ROUTINE(by_name, const double *value, const char *name, length_t length) {                       \
    Tau_trigger(Tau_event(TEXT(name, length), with_context), *value);                              \
  }                                                                                                \
  ROUTINE(by_name_on_task, const double *value, const int *task, const char *name,                 \
          length_t length) {                                                                       \
    Tau_trigger_on_task(Tau_event(TEXT(name, length), with_context), *value, *task);               \
  }
EVENT(tau_register_event_, tau_event_, tau_event_thread_, tau_trigger_event_,
      tau_trigger_event_thread_, false)
EVENT(tau_register_context_event_, tau_context_event_, tau_context_event_thread_,
      tau_trigger_context_event_, tau_trigger_context_event_thread_, true)

ROUTINE(tau_profiler_register_event_, int *handle, const char *name, length_t length) {
  store(handle, Tau_event(TEXT(name, length), false));
}

ROUTINE(tau_trace_sendmsg_, const int *tag, const int *peer, const int *bytes) {
  Tau_message(true, *tag, *peer, *bytes);
}
ROUTINE(tau_trace_recvmsg_, const int *tag, const int *peer, const int *bytes) {
  Tau_message(false, *tag, *peer, *bytes);
}

#define GAUGE(follow, read, gauge)                                                                 \
  PLAIN(follow, Tau_follow_gauge(gauge)) PLAIN(read, Tau_read_gauge(gauge))
GAUGE(tau_track_memory_, tau_track_memory_here_, TAU_GAUGE_HEAP)
GAUGE(tau_track_memory_footprint_, tau_track_memory_footprint_here_, TAU_GAUGE_FOOTPRINT)
GAUGE(tau_track_memory_headroom_, tau_track_memory_headroom_here_, TAU_GAUGE_HEADROOM)
GAUGE(tau_track_power_, tau_track_power_here_, TAU_GAUGE_POWER)
GAUGE(tau_track_load_, tau_track_load_here_, TAU_GAUGE_LOAD)

#define GAUGE_SWITCH(enable, disable, gauge)                                                       \
  PLAIN(enable, Tau_set_gauge_enabled(gauge, true))                                                \
  PLAIN(disable, Tau_set_gauge_enabled(gauge, false))
GAUGE_SWITCH(tau_enable_tracking_memory_, tau_disable_tracking_memory_, TAU_GAUGE_HEAP)
GAUGE_SWITCH(tau_enable_tracking_memory_headroom_, tau_disable_tracking_memory_headroom_,
             TAU_GAUGE_HEADROOM)
GAUGE_SWITCH(tau_enable_tracking_power_, tau_disable_tracking_power_, TAU_GAUGE_POWER)
GAUGE_SWITCH(tau_enable_tracking_load_, tau_disable_tracking_load_, TAU_GAUGE_LOAD)

ROUTINE(tau_set_interrupt_interval_, const int *seconds) { Tau_set_gauge_interval(*seconds); }

ROUTINE(tau_metadata_, const char *name, const char *value, length_t length, length_t other) {
  Tau_metadata(TEXT(name, length), TEXT(value, other));
}

ROUTINE(tau_profile_set_node_, const int *node) { Tau_set_node(*node); }
ROUTINE(tau_profile_set_context_, const int *context) { Tau_set_context(*context); }
ROUTINE(tau_profile_set_thread_, const int *thread) { Tau_set_thread(*thread); }
ROUTINE(tau_profile_get_node_, int *node) { *node = Tau_get_node(); }
ROUTINE(tau_profile_get_context_, int *context) { *context = Tau_get_context(); }
ROUTINE(tau_profile_get_thread_, int *thread) { *thread = Tau_get_thread(); }
PLAIN(tau_profile_init_, tau_attach())
PLAIN(tau_register_thread_, tau_attach())
ROUTINE(tau_profile_exit_, void) { /* The data is kept however the program ends. */ }

PLAIN(tau_db_dump_, Tau_dump())
PLAIN(tau_db_dump_incr_, Tau_dump_dated("dump"))

ROUTINE(tau_db_dump_prefix_, const char *prefix, length_t length) {
  Tau_dump_prefix(TEXT(prefix, length));
}

ROUTINE(tau_db_dump_prefix_task_, const char *prefix, const int *task, length_t length) {
  (void)task;
  Tau_dump_prefix(TEXT(prefix, length));
}

ROUTINE(tau_profile_snapshot_, const char *name, uintptr_t second, length_t third) {
  Tau_profile_snapshot(TEXT(name, length_among(second, third)));
}

ROUTINE(tau_profile_snapshot_1l_, const char *name, const int *number, uintptr_t third,
        length_t fourth) {
  Tau_profile_snapshot_1l(TEXT(name, length_among(third, fourth)), *number);
}

/* These have no meaning here. */
PLAIN(tau_db_merged_dump_, (Tau_note("no merged dump"), Tau_dump()))
PLAIN(tau_db_purge_, Tau_note("no purge"))
PLAIN(tau_report_statistics_, Tau_note("no report"))
PLAIN(tau_report_thread_statistics_, Tau_note("no report"))
PLAIN(tau_alloc_, Tau_note("no own allocations"))
PLAIN(tau_dealloc_, Tau_note("no own allocations"))
