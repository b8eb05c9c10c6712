/* Sampling. Timers know exactly how long they ran; samples say where inside them the CPU was. */
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "core/feature.h"
#include "core/library.h"
#include "core/settings.h"
#include "core/store.h"
#include "core/timer.h"
#include "core/unwind.h"
#include "sampling/off_cpu.h"
#include "sampling/sampling.h"
#include "sampling/snapshots.h"

#define MIN_PERIOD_US 100
#define SAMPLES_AT_FULL_RATE 128
#define MAX_SAMPLES_OF_A_BLOCK 10000
#define POLL_PERIOD_NS 50000000

/* What sets off a sample. With neither, the CPU's timer may still run, for the features that poll.
 */
static enum { NOTHING, CPU_TIME, COUNTER } source;
static struct perf_event_attr perf_event; /* has no period if PAPI sets off the samples */
static uint64_t period_ns;
/* A perf event has an interrupt of its own, which doubles the cost. The tick comes anyway. */
static bool outruns_tick;
static bool slows_down; /* The user has chosen no period, and there is no trace to fill evenly. */
static size_t depth;

static TAU_TLS struct {
  bool running;
  struct tau_alarm alarm;
  uint64_t sampled_cpu_ns; /* the thread's CPU time at its last sample */
  bool was_untimed;        /* whether that fell in an untimed call */
  uint64_t untraced_block; /* ticks blocked that have not yet made a whole period */
  uint64_t samples;
} self;

static void charge_untimed_call(struct tau_thread *thread, uint64_t weight, uint64_t now) {
  struct tau_node *around = thread->record->current;
  if (now > thread->record->last_ticks) tau_charge(thread, now);
  if (weight > around->ticks) weight = around->ticks;
  around->ticks -= weight;
  thread->top->node->ticks += weight;
  thread->top->node->flags |= TAU_ESTIMATED;
}

static void trace_sample(struct tau_thread *thread, const struct tau_node *leaf, uint64_t ticks) {
  struct tau_trace *trace = tau_trace_of(thread);
  if (!trace) return;
  tau_trace_data(trace, tau_slot_of(leaf));
  tau_trace_verb(trace, TAU_VERB_SAMPLE, ticks);
}

static void take_sample(struct tau_thread *thread, void *context) {
  TAU_EACH_FEATURE(catch_up, thread);
  thread->record->blocked_in = NULL; /* It may have left that call by longjmp. */
  const struct tau_frame *timer = thread->top;
  uintptr_t sp = tau_context_sp(context);
  while (timer->sp < sp && tau_on_stack(thread, sp)) timer--;
  self.was_untimed = timer == thread->top && tau_in_untimed_call(thread);
  uint64_t now = tau_now();
  uint64_t cpu_ns =
      tau_account_off_cpu(thread, self.was_untimed ? thread->record->current : timer->node, now);
  uint64_t weight = tau_as_ticks(cpu_ns - self.sampled_cpu_ns);
  self.sampled_cpu_ns = cpu_ns;
  if (self.was_untimed) charge_untimed_call(thread, weight, now);
  /* What MPI does inside is MPI's time. Below a fold, no stacks are kept. */
  if (timer->node->kind == TAU_LIBRARY || timer->node->flags & TAU_BELOW_FOLD) {
    TAU_EACH_FEATURE(sampled, thread, timer->node, weight);
    return;
  }

  const struct tau_stack *stack =
      tau_unwind_signal(thread, context, tau_unwind_limit(thread, timer), depth);
  struct tau_node *leaf =
      tau_add_path(&(struct tau_path){&thread->samples, timer, timer->node, stack, context});
  /* An interpreter that is between two frames may have none to give. */
  if (!leaf || leaf == timer->node) return;
  leaf->ticks += weight;
  leaf->calls++;
  TAU_EACH_FEATURE(sampled, thread, leaf, weight);
  trace_sample(thread, leaf, tau_now());
}

void tau_trace_blocked(struct tau_thread *thread, const struct tau_node *call, uint64_t ticks,
                       uint64_t now) {
  uint64_t period = tau_as_ticks(period_ns), count = (self.untraced_block + ticks) / period;
  self.untraced_block = (self.untraced_block + ticks) % period;
  if (count > MAX_SAMPLES_OF_A_BLOCK) count = MAX_SAMPLES_OF_A_BLOCK;
  for (uint64_t left = count; left-- > 0;) trace_sample(thread, call, now - left * (ticks / count));
}

/* A thread that has enough samples for a short run goes on at half the rate. Each sample weighs the
 * CPU time since the last, so nothing is skewed. */
static void slow_down_if_due(void) {
  if (!slows_down || ++self.samples != SAMPLES_AT_FULL_RATE) return;
  tau_alarm_set_period(&self.alarm, 2 * period_ns);
  tau_fact_number("sampling period ns", 2 * period_ns);
}

static void interrupt(void *context, bool samples) {
  struct tau_thread *thread = tau_self;
  if (!thread || !self.running) return;
  int saved_errno = errno;
  if (!thread->busy) {
    thread->busy = UINTPTR_MAX;
    if (samples) take_sample(thread, context);
    if (samples) slow_down_if_due();
    tau_poll(thread, false);
    if (samples && source == CPU_TIME) tau_snapshot_if_due(thread, context);
    thread->busy = 0;
  } else if (samples && !self.was_untimed) { /* Else the next sample, in the same loop, gets it. */
    self.sampled_cpu_ns = tau_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  }
  if (source == CPU_TIME && outruns_tick) tau_alarm_refine(&self.alarm, perf_event);
  errno = saved_errno;
}

void tau_sample_now(void *context) { interrupt(context, source == COUNTER); }

static void on_signal(int number, siginfo_t *info, void *context) {
  if (!tau_alarm_sent(info))
    tau_deliver_to_program(number, info, context);
  else if (info->si_code == POLL_HUP)
    tau_finish_snapshot(context);
  else if (info->si_code != SI_TIMER || source != CPU_TIME)
    interrupt(context, info->si_code != SI_TIMER);
  /* Once the perf event covers user mode, the timer only adds the time in system calls. */
  else if (self.alarm.perf_fd < 0 || tau_context_follows_syscall(context))
    interrupt(context, true);
}

static void on_long_gap(struct tau_thread *thread, uint64_t now) {
  if (!self.running || now - thread->record->last_ticks <= tau_as_ticks(TAU_LONG_GAP_NS)) return;
  int saved_errno = errno;
  if (source) tau_account_off_cpu(thread, thread->record->current, now);
  /* An OpenMP worker that is catching up has yet to share out the gap between two timers. */
  if (thread->record->released_ticks <= thread->record->last_ticks)
    TAU_EACH_FEATURE(accounted, thread, now);
  tau_poll(thread, false);
  errno = saved_errno;
}

/* The timer fires on ticks. Between whole numbers of them its gaps would be uneven, in a pattern
 * that many more loops keep step with. A tick's nominal length can be a little short. */
static void set_period(uint64_t wanted_ns) {
  struct timespec tick = {0, 1};
  clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
  uint64_t tick_ns = (uint64_t)tick.tv_nsec, slack = tick_ns / 50;
  outruns_tick = wanted_ns + slack < tick_ns;
  period_ns = outruns_tick ? wanted_ns : (wanted_ns - slack + tick_ns - 1) / tick_ns * tick_ns;
  tau_fact_number("sampling period ns", period_ns);
}

static void start_process(void) {
  if (self.running && self.alarm.perf_fd >= 0) tau_close(self.alarm.perf_fd); /* the parent's */
  self.running = false;
  tau_snapshots_start_process();
  period_ns = POLL_PERIOD_NS;
  if (!tau_setting_is_on("TAU_SAMPLING", false)) return;
  const char *name = tau_setting("TAU_EBS_SOURCE");
  source = !name || strcasecmp(name, "itimer") == 0 || strcasecmp(name, "TIME") == 0 ? CPU_TIME
                                                                                     : COUNTER;
  double period = tau_setting_number("TAU_EBS_PERIOD", 5000);
  period = period < MIN_PERIOD_US ? MIN_PERIOD_US : period;
  if (source == CPU_TIME) set_period((uint64_t)(1000 * period));
  slows_down = source == CPU_TIME && !outruns_tick && !tau_setting_is_on("TAU_TRACE", false) &&
               period == tau_setting_number("TAUCMD_DEFAULT_PERIOD", 0);
  if (tau_perf_event_named(source == CPU_TIME ? "task-clock" : name, &perf_event))
    perf_event.sample_period = source == CPU_TIME ? period_ns : (uint64_t)period;
  depth = (size_t)tau_setting_number("TAU_EBS_UNWIND_DEPTH", 0);
  if (!tau_setting_is_on("TAU_EBS_UNWIND", true)) depth = 1;
  if (tau_setting_is_on("TAU_EBS_UNWIND", false) && !getenv("TAU_EBS_UNWIND_DEPTH") && depth == 1)
    depth = 0;
  if (!depth || depth > TAU_MAX_DEPTH) depth = TAU_MAX_DEPTH;
}

static void start_thread(struct tau_thread *thread) {
  if (!source && !tau_polls) return;
  tau_install_handler(on_signal);
  if (thread->long_ticks) thread->long_ticks = tau_as_ticks(TAU_LONG_GAP_NS);
  if (source) tau_off_cpu_start(thread);
  /* Compensation takes the cost of two readings of the clock from every call. */
  thread->samples_brief_calls = source == CPU_TIME && !tau_setting_is_on("TAU_COMPENSATE", false);
  self.sampled_cpu_ns = tau_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  self.samples = 0;
  tau_alarm_start(&self.alarm, period_ns);
  if (source == COUNTER && perf_event.sample_period) tau_alarm_refine(&self.alarm, perf_event);
  TAU_IN_ORDER();
  self.running = true;
}

static void stop_thread(struct tau_thread *thread) {
  if (!self.running) return;
  self.running = false;
  TAU_IN_ORDER();
  tau_alarm_stop(&self.alarm);
  tau_snapshots_stop_thread();
  TAU_EACH_FEATURE(catch_up, thread);
  if (source) tau_account_off_cpu(thread, thread->record->current, tau_now());
}

const struct tau_feature tau_feature_sampling = {
    .process_start = start_process,
    .thread_start = start_thread,
    .thread_stop = stop_thread,
    .long_gap = on_long_gap,
};
