/* Metrics beside time: CPU time, perf events and PAPI's. They are read at every event and sample,
 * and what they counted since is charged to the timer or the sampled frame. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/events.h"
#include "core/feature.h"
#include "core/floats.h"
#include "core/label.h"
#include "core/perf.h"
#include "core/settings.h"
#include "core/store.h"
#include "counters/papi.h"

#define TRACE_INTERVAL_NS 1000000

enum source { CPU_TIME, PERF, PAPI };

const struct tau_papi *tau_papi;

static struct metric {
  const char *name, *label;
  enum source source;
} metrics[TAU_MAX_COUNTERS];
static size_t count;

static TAU_TLS struct {
  bool counting, uses_papi;
  int fds[TAU_MAX_COUNTERS]; /* the first leads the group */
  size_t fd_count;
  uint64_t first[TAU_MAX_COUNTERS], last[TAU_MAX_COUNTERS], traced_ticks;
} self;

/* Commas and spaces separate. Without them a colon does, unless it has another beside it. */
static void split_at_colons(char *list) {
  for (char *at = strpbrk(list, ", ") ? NULL : list; at && (at = strchr(at, ':'));) {
    size_t run = strspn(at, ":");
    if (run == 1) *at = ',';
    at += run;
  }
}

static void add_metric(const char *name) {
  struct perf_event_attr unused;
  if (!*name || !strcasecmp(name, "TIME") || !strcasecmp(name, "itimer") ||
      count == TAU_MAX_COUNTERS)
    return;
  for (size_t i = 0; i < count; i++)
    if (strcasecmp(name, metrics[i].name) == 0) return;
  enum source source = tau_perf_event_named(name, &unused) ? PERF : PAPI;
  metrics[count++] = (struct metric){name, tau_label(name, TAU_TRACE_ONLY, NULL, 0),
                                     strcasecmp(name, "CPU_TIME") ? source : CPU_TIME};
}

static void close_perf_events(void) {
  while (self.fd_count)
    if (tau_perf_is_open(self.fds[--self.fd_count])) tau_close(self.fds[self.fd_count]);
}

static void start_process(void) {
  static char list[1024];
  char key[32];
  close_perf_events(); /* the parent's */
  self.counting = self.uses_papi = false;
  count = 0;
  const char *wanted = tau_setting("TAU_METRICS"), *single = tau_setting("PAPI_EVENT");
  snprintf(list, sizeof list, "%s", wanted ? wanted : "");
  split_at_colons(list);
  for (char *rest = list, *name; (name = strsep(&rest, ", "));) add_metric(name);
  if (single && !count) add_metric(single);
  if (tau_setting_is_on("TAU_SAMPLING", false) && tau_setting("TAU_EBS_SOURCE"))
    add_metric(tau_setting("TAU_EBS_SOURCE"));
  for (size_t i = 0; i < count; i++) {
    snprintf(key, sizeof key, "metric %zu", i);
    tau_fact(key, metrics[i].name);
  }
}

static const char *open_metric(const struct metric *metric) {
  struct perf_event_attr event;
  if (metric->source == PAPI) {
    self.uses_papi = tau_papi != NULL;
    return tau_papi ? tau_papi->add(metric->name) : "this runtime was built without PAPI";
  }
  if (!tau_perf_event_named(metric->name, &event)) return NULL;
  event.read_format = PERF_FORMAT_GROUP;
  event.pinned = !self.fd_count; /* Counting part of the time would give too little. */
  int fd = tau_perf_open(&event, self.fd_count ? self.fds[0] : -1);
  if (fd >= 0) self.fds[self.fd_count++] = fd;
  return fd >= 0 ? NULL : errno == ENOENT ? "this machine has no such counter" : strerror(errno);
}

static bool read_all(uint64_t *values) {
  uint64_t group[1 + TAU_MAX_COUNTERS], *perf = group + 1;
  long long others[TAU_MAX_COUNTERS], *papi = others;
  size_t size = (1 + self.fd_count) * sizeof *group;
  if (self.fd_count &&
      (!tau_perf_is_open(self.fds[0]) || syscall(SYS_read, self.fds[0], group, size) != (long)size))
    return false;
  if (self.uses_papi && !tau_papi->read(others)) return false;
  for (size_t i = 0; i < count; i++)
    values[i] = metrics[i].source == PERF   ? *perf++
                : metrics[i].source == PAPI ? (uint64_t)*papi++
                                            : tau_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  return true;
}

static bool fail(const char *name, const char *why) {
  char key[256];
  snprintf(key, sizeof key, "metric error:%s", name);
  tau_fact(key, why);
  return false;
}

static bool open_all(void) {
  const char *source = tau_setting("TAU_EBS_SOURCE"), *sampled = NULL, *why;
  for (size_t i = 0; i < count; i++) {
    if ((why = open_metric(&metrics[i]))) return fail(metrics[i].name, why);
    if (metrics[i].source == PAPI && source && strcmp(source, metrics[i].name) == 0)
      sampled = source;
  }
  int period = (int)tau_setting_number("TAU_EBS_PERIOD", 5000);
  if (self.uses_papi && (why = tau_papi->start(sampled, period)))
    return fail(sampled ? sampled : metrics[count - 1].name, why);
  return read_all(self.first) || fail(metrics[count - 1].name, "the counters are taken");
}

/* For --compensate and the estimate of overhead: a reading costs far more than the clock's. */
static void calibrate(void) {
  static atomic_bool done;
  uint64_t fastest = UINT64_MAX, values[TAU_MAX_COUNTERS];
  if (atomic_exchange(&done, true)) return;
  for (int round = 0; round < 5; round++) {
    uint64_t start = tau_now();
    read_all(values);
    if (tau_now() - start < fastest) fastest = tau_now() - start;
  }
  tau_fact_number("ticks per reading", fastest);
}

static void start_thread(struct tau_thread *thread) {
  if (!count || !tau_claim(thread, TAU_OWN_SP())) return;
  if ((self.counting = open_all())) thread->long_ticks = 0;
  if (self.counting) calibrate();
  memcpy(self.last, self.first, sizeof self.last);
  tau_release(thread);
}

static void trace_totals(struct tau_thread *thread) {
  uint64_t now = tau_now();
  if (!thread->trace.at || now - self.traced_ticks < tau_as_ticks(TRACE_INTERVAL_NS)) return;
  self.traced_ticks = now;
  TAU_KEEP_FLOAT_STATE();
  for (size_t i = 0; i < count; i++) {
    double total =
        (double)(self.last[i] - self.first[i]) / (metrics[i].source == CPU_TIME ? 1e9 : 1);
    tau_trace_value(thread,
                    tau_event(&thread->timers, thread->frames->node, metrics[i].label, TAU_NO_PEER),
                    total);
  }
}

static void charge(struct tau_thread *thread, struct tau_node *node) {
  uint64_t now[TAU_MAX_COUNTERS];
  if (!self.counting) return;
  int saved_errno = errno;
  struct tau_counts *counts = (struct tau_counts *)tau_marker(&thread->timers, node, TAU_COUNTS);
  self.counting = read_all(now) || fail(metrics[0].name, "the program closed or took the counters");
  for (size_t i = 0; self.counting && i < count; i++) {
    if (counts && now[i] > self.last[i]) counts->values[i] += now[i] - self.last[i];
    self.last[i] = now[i];
  }
  trace_totals(thread);
  errno = saved_errno;
}

static void charge_timer(struct tau_thread *thread) { charge(thread, thread->top->node); }

static void on_sample(struct tau_thread *thread, struct tau_node *node, uint64_t weight) {
  (void)weight;
  charge(thread, node);
}

static void on_event(struct tau_thread *thread, uint64_t now) {
  (void)now;
  charge_timer(thread);
}

static void free_thread(struct tau_thread *thread) {
  (void)thread;
  self.counting = false;
  close_perf_events();
  if (self.uses_papi) tau_papi->stop();
}

const struct tau_feature tau_feature_counters = {
    .process_start = start_process,
    .thread_start = start_thread,
    .thread_stop = charge_timer,
    .thread_free = free_thread,
    .long_gap = on_event,
    .sampled = on_sample,
};
