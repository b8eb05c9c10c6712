/* Events: values of the program's own, its messages, and readings of memory and power. */
#ifndef TAUCMD_EVENTS_H
#define TAUCMD_EVENTS_H

#include "calls.h"

enum Tau_gauge {
  TAU_GAUGE_HEAP,
  TAU_GAUGE_FOOTPRINT,
  TAU_GAUGE_HEADROOM,
  TAU_GAUGE_POWER,
  TAU_GAUGE_LOAD
};

TAU_BEGIN_FUNCTIONS
void *Tau_event(const char *name, int with_context);
void Tau_trigger(void *event, double value);
void Tau_trigger_on_task(void *event, double value, int task);
void Tau_rename_event(void *event, const char *name);
void Tau_set_context_enabled(void *event, int enabled);
void Tau_message(int is_sent, int tag, int peer, double bytes);

void Tau_read_gauge(enum Tau_gauge gauge);
void Tau_follow_gauge(enum Tau_gauge gauge);
void Tau_set_gauge_enabled(enum Tau_gauge gauge, int enabled);
void Tau_set_gauge_interval(int seconds);
TAU_END_FUNCTIONS

#define TAU_REGISTER_EVENT(event, name) TAU_MAKE_ONCE(event, Tau_event(TAU_TEXT(name), 0))
#define TAU_PROFILER_REGISTER_EVENT(event, name) TAU_CALL(event = Tau_event(TAU_TEXT(name), 0));
#define TAU_EVENT(event, value) TAU_CALL(Tau_trigger(event, value));
#define TAU_EVENT_THREAD(event, value, task) TAU_CALL(Tau_trigger_on_task(event, value, task))
#define TAU_TRIGGER_EVENT(name, value) TAU_CALL(Tau_trigger(Tau_event(TAU_TEXT(name), 0), value))
#define TAU_TRIGGER_EVENT_THREAD(name, value, task)                                                \
  TAU_EVENT_THREAD(Tau_event(TAU_TEXT(name), 0), value, task)
#define TAU_EVENT_SET_NAME(event, name) TAU_CALL(Tau_rename_event(event, TAU_TEXT(name)));

#define TAU_REGISTER_CONTEXT_EVENT(event, name) TAU_MAKE_ONCE(event, Tau_event(TAU_TEXT(name), 1))
#define TAU_CONTEXT_EVENT(event, value) TAU_EVENT(event, value)
#define TAU_CONTEXT_EVENT_THREAD(event, value, task) TAU_EVENT_THREAD(event, value, task);
#define TAU_TRIGGER_CONTEXT_EVENT(name, value)                                                     \
  TAU_CALL(Tau_trigger(Tau_event(TAU_TEXT(name), 1), value))
#define TAU_TRIGGER_CONTEXT_EVENT_THREAD(name, value, task)                                        \
  TAU_EVENT_THREAD(Tau_event(TAU_TEXT(name), 1), value, task)
#define TAU_ENABLE_CONTEXT_EVENT(event) TAU_CALL(Tau_set_context_enabled(event, 1));
#define TAU_DISABLE_CONTEXT_EVENT(event) TAU_CALL(Tau_set_context_enabled(event, 0));

#define TAU_TRACE_SENDMSG(tag, destination, bytes)                                                 \
  TAU_CALL(Tau_message(1, tag, destination, bytes));
#define TAU_TRACE_RECVMSG(tag, source, bytes) TAU_CALL(Tau_message(0, tag, source, bytes));

#define TAU_TRACK_MEMORY() TAU_CALL(Tau_follow_gauge(TAU_GAUGE_HEAP))
#define TAU_TRACK_MEMORY_HERE() TAU_CALL(Tau_read_gauge(TAU_GAUGE_HEAP))
#define TAU_ENABLE_TRACKING_MEMORY() TAU_CALL(Tau_set_gauge_enabled(TAU_GAUGE_HEAP, 1))
#define TAU_DISABLE_TRACKING_MEMORY() TAU_CALL(Tau_set_gauge_enabled(TAU_GAUGE_HEAP, 0))
#define TAU_TRACK_MEMORY_FOOTPRINT() TAU_CALL(Tau_follow_gauge(TAU_GAUGE_FOOTPRINT))
#define TAU_TRACK_MEMORY_FOOTPRINT_HERE() TAU_CALL(Tau_read_gauge(TAU_GAUGE_FOOTPRINT))
#define TAU_TRACK_MEMORY_HEADROOM() TAU_CALL(Tau_follow_gauge(TAU_GAUGE_HEADROOM))
#define TAU_TRACK_MEMORY_HEADROOM_HERE() TAU_CALL(Tau_read_gauge(TAU_GAUGE_HEADROOM))
#define TAU_ENABLE_TRACKING_MEMORY_HEADROOM() TAU_CALL(Tau_set_gauge_enabled(TAU_GAUGE_HEADROOM, 1))
#define TAU_DISABLE_TRACKING_MEMORY_HEADROOM()                                                     \
  TAU_CALL(Tau_set_gauge_enabled(TAU_GAUGE_HEADROOM, 0))
#define TAU_TRACK_POWER() TAU_CALL(Tau_follow_gauge(TAU_GAUGE_POWER))
#define TAU_TRACK_POWER_HERE() TAU_CALL(Tau_read_gauge(TAU_GAUGE_POWER))
#define TAU_ENABLE_TRACKING_POWER() TAU_CALL(Tau_set_gauge_enabled(TAU_GAUGE_POWER, 1))
#define TAU_DISABLE_TRACKING_POWER() TAU_CALL(Tau_set_gauge_enabled(TAU_GAUGE_POWER, 0))
#define TAU_TRACK_LOAD() TAU_CALL(Tau_follow_gauge(TAU_GAUGE_LOAD))
#define TAU_TRACK_LOAD_HERE() TAU_CALL(Tau_read_gauge(TAU_GAUGE_LOAD))
#define TAU_ENABLE_TRACKING_LOAD() TAU_CALL(Tau_set_gauge_enabled(TAU_GAUGE_LOAD, 1))
#define TAU_DISABLE_TRACKING_LOAD() TAU_CALL(Tau_set_gauge_enabled(TAU_GAUGE_LOAD, 0))
#define TAU_SET_INTERRUPT_INTERVAL(seconds) TAU_CALL(Tau_set_gauge_interval(seconds))

/* These have no meaning here. */
#define TAU_KEEP_STATISTICS(event) TAU_CALL(((void)(event), Tau_note("all statistics")));
#define TAU_EVENT_DISABLE_MIN(event) TAU_KEEP_STATISTICS(event)
#define TAU_EVENT_DISABLE_MAX(event) TAU_KEEP_STATISTICS(event)
#define TAU_EVENT_DISABLE_MEAN(event) TAU_KEEP_STATISTICS(event)
#define TAU_EVENT_DISABLE_STDDEV(event) TAU_KEEP_STATISTICS(event)
#define TAU_REPORT_STATISTICS() TAU_NOTE("no report");
#define TAU_REPORT_THREAD_STATISTICS() TAU_NOTE("no report");

#endif
