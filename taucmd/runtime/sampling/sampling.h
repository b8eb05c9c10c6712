#ifndef TAU_SAMPLING_H
#define TAU_SAMPLING_H

#include <time.h>

#include "core/perf.h"
#include "core/signals.h"
#include "core/thread.h"

/* Programs use SIGPROF and the real-time signals, and die of them if the handler is reset. Hardly
 * any uses SIGURG, and by default it is ignored. */
#define TAU_SAMPLE_SIGNAL SIGURG

/* Takes over the signal. From now on the program's own action for it is kept aside. */
void tau_install_handler(tau_handler *handler);

/* For one that we did not send: does what the program's action and mask say. */
void tau_deliver_to_program(int number, siginfo_t *info, void *context);

/* Takes a sample of the calling thread, from another signal's handler. */
void tau_sample_now(void *context);

/* Gives a trace the samples that would have fallen in `call`, which was blocked for `ticks` until
 * `now`. The caller has claimed the thread. */
void tau_trace_blocked(struct tau_thread *thread, const struct tau_node *call, uint64_t ticks,
                       uint64_t now);

/* A perf event that sends the calling thread our signal as it overflows; -1 if it is refused. */
int tau_open_signalling_event(struct perf_event_attr *event);
void tau_close_signalling_event(int fd);

/* What interrupts one thread. Both count its CPU time, so neither disturbs a sleeping call.
 * The POSIX timer fires only at kernel ticks, so it can fall in step with the program. The perf
 * event keeps the period exactly, but sees only user mode and may not be allowed. */
struct tau_alarm {
  int timer, perf_fd; /* -1 if absent */
  bool perf_tried;
};

/* These act on the calling thread, and are safe in a signal handler. */
void tau_alarm_start(struct tau_alarm *alarm, uint64_t period_ns);
void tau_alarm_set_period(struct tau_alarm *alarm, uint64_t period_ns);
void tau_alarm_refine(struct tau_alarm *alarm, struct perf_event_attr event);
void tau_alarm_stop(struct tau_alarm *alarm);
bool tau_alarm_sent(const siginfo_t *info);

#endif
