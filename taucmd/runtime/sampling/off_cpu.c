#include "sampling/off_cpu.h"

#include <sys/resource.h>

#include "core/clock.h"
#include "core/feature.h"
#include "core/schedstat.h"

#define MIN_ABSENCE_NS 20000 /* less than this is an interrupt, or the two clocks' jitter */
#define LONGEST_GAP 8        /* times TAU_LONG_GAP_NS */
#define CALM_LOOKS 8
#define QUEUE_READ_INTERVAL_NS 1000000

/* Ticks off the CPU. */
struct absence {
  uint64_t blocked, for_core;
};

static TAU_TLS struct {
  uint64_t cpu_ns;     /* the thread's CPU time at record->checked_ticks */
  long sleeps, losses; /* how often it had given up its core, and had it taken away */
  uint64_t queued;     /* its ticks on the run queue, as read at `queue_read` */
  uint64_t queue_read;
  uint64_t charged;  /* how many of those have been charged */
  uint64_t long_gap; /* ticks; see adapt_long_gap */
  unsigned calm_looks;
} seen;

/* The last time blocked that was charged to no call. A sample can find it before the wrapper of the
 * call that blocked does. */
static TAU_TLS struct {
  struct tau_node *node;
  uint64_t ticks, found_at;
} unowned;

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

static uint64_t read_queued(const struct tau_thread *thread) {
  return tau_as_ticks(tau_read_schedstat(thread->record->tid).queued_ns);
}

/* Counters set the thread's `long_ticks` to 0, to hear of every event. */
static void set_long_gap(struct tau_thread *thread, uint64_t ticks) {
  seen.long_gap = ticks;
  seen.calm_looks = 0;
  if (thread->long_ticks) thread->long_ticks = ticks;
}

/* A look takes a system call. While the thread keeps its core, longer gaps go without one. */
static void adapt_long_gap(struct tau_thread *thread, int64_t off) {
  uint64_t shortest = tau_as_ticks(TAU_LONG_GAP_NS);
  if (off > (int64_t)shortest)
    set_long_gap(thread, shortest);
  else if (++seen.calm_looks == CALM_LOOKS && seen.long_gap < LONGEST_GAP * shortest)
    set_long_gap(thread, 2 * seen.long_gap);
}

void tau_off_cpu_start(struct tau_thread *thread) {
  set_long_gap(thread, tau_as_ticks(TAU_LONG_GAP_NS));
  unowned.found_at = 0;
  struct rusage usage = {0};
  getrusage(RUSAGE_THREAD, &usage);
  seen.sleeps = usage.ru_nvcsw;
  seen.losses = usage.ru_nivcsw;
  seen.queued = seen.charged = read_queued(thread);
  seen.queue_read = thread->record->checked_ticks = tau_now();
  seen.cpu_ns = tau_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* Of an absence in which the thread slept. The run queue's time is costly to read, so a thread that
 * sleeps all the time pays off what was read in the last millisecond. */
static uint64_t part_on_queue(const struct tau_thread *thread, uint64_t off, uint64_t now) {
  uint64_t interval = tau_as_ticks(QUEUE_READ_INTERVAL_NS);
  if (now - seen.queue_read > interval) {
    seen.queued = read_queued(thread);
    seen.queue_read = now;
    seen.charged = least(seen.charged, seen.queued);
    if (seen.queued - seen.charged > off + interval) seen.charged = seen.queued - off - interval;
  }
  return seen.queued > seen.charged ? least(seen.queued - seen.charged, off) : 0;
}

/* Takes up to `ticks` out of an absence, the time blocked first. */
static struct absence split_off(struct absence *whole, uint64_t ticks) {
  struct absence part = {.blocked = least(whole->blocked, ticks)};
  part.for_core = least(whole->for_core, ticks - part.blocked);
  whole->blocked -= part.blocked;
  whole->for_core -= part.for_core;
  return part;
}

/* The most that brief waits can hold of an absence that is made of so many parts. Each wait
 * is no longer than `longest`. */
static uint64_t room_in_brief_waits(uint64_t brief_waits, uint64_t off, uint64_t parts,
                                    uint64_t longest) {
  if (parts && off > parts * longest) parts--; /* One is too long for them. */
  return least(brief_waits, parts * longest);
}

/* What the thread has been off the CPU since the last look, within the time since its last event.
 * The rest was in earlier timers: time blocked stays theirs, and waits for a core are summed up. */
static struct absence look(struct tau_thread *thread, uint64_t now) {
  struct tau_thread_record *record = thread->record;
  uint64_t cpu_ns = tau_clock_ns(CLOCK_THREAD_CPUTIME_ID), brief_waits = thread->brief_waits;
  if (cpu_ns < seen.cpu_ns) return (struct absence){0}; /* This is the child of a vfork. */
  int64_t off = (int64_t)(now - record->checked_ticks - tau_as_ticks(cpu_ns - seen.cpu_ns));
  record->checked_ticks = now;
  seen.cpu_ns = cpu_ns;
  thread->brief_waits = 0;
  uint64_t long_gap = seen.long_gap;
  adapt_long_gap(thread, off);
  struct rusage usage;
  if (off <= (int64_t)tau_as_ticks(MIN_ABSENCE_NS) || getrusage(RUSAGE_THREAD, &usage) != 0)
    return (struct absence){0};

  /* One that never slept was ready to run all along, even if a hypervisor had its core. */
  struct absence all = {.for_core = (uint64_t)off};
  if (usage.ru_nvcsw != seen.sleeps) all.for_core = part_on_queue(thread, (uint64_t)off, now);
  all.blocked = (uint64_t)off - all.for_core;
  seen.charged += all.for_core;
  long parts = usage.ru_nvcsw - seen.sleeps + usage.ru_nivcsw - seen.losses;
  seen.sleeps = usage.ru_nvcsw;
  seen.losses = usage.ru_nivcsw;

  uint64_t earlier = room_in_brief_waits(brief_waits, (uint64_t)off, (uint64_t)parts, long_gap);
  record->stray_wait_ticks += split_off(&all, earlier).for_core;
  struct absence here = split_off(&all, now > record->last_ticks ? now - record->last_ticks : 0);
  record->stray_wait_ticks += all.for_core;
  return here;
}

/* A library's timer names the call that blocked already, so it keeps that time. */
static void charge(struct tau_thread *thread, struct tau_node *timer, struct absence absence) {
  struct tau_node *node;
  uint64_t now = thread->record->checked_ticks, woken = now - absence.for_core;
  if (absence.for_core && (node = tau_core_wait(&thread->samples, timer))) {
    node->ticks += absence.for_core;
    TAU_EACH_FEATURE(was_absent, thread, node, woken, now);
  }
  if (!absence.blocked) return;
  node = timer->kind == TAU_LIBRARY ? NULL : tau_marker(&thread->samples, timer, TAU_OFF_CPU);
  if (node) {
    node->ticks += absence.blocked;
    unowned.node = node;
    unowned.ticks = absence.blocked;
    unowned.found_at = now;
  }
  TAU_EACH_FEATURE(was_absent, thread, node ? node : timer, woken - absence.blocked, woken);
}

/* Of that, what can have been in a call that began at `start`. */
static uint64_t take_back_unowned(uint64_t start) {
  if (unowned.found_at <= start) return 0;
  uint64_t ticks = least(unowned.ticks, unowned.found_at - start);
  unowned.node->ticks -= ticks;
  unowned.found_at = 0;
  return ticks;
}

uint64_t tau_account_off_cpu(struct tau_thread *thread, struct tau_node *timer, uint64_t now) {
  charge(thread, timer, look(thread, now));
  return seen.cpu_ns;
}

uint64_t tau_take_blocked(struct tau_thread *thread, uint64_t start, uint64_t now) {
  uint64_t found_earlier = take_back_unowned(start);
  struct absence absence = look(thread, now);
  uint64_t in_call = least(absence.blocked, now - start);
  absence.blocked -= in_call;
  charge(thread, thread->record->current, absence);
  return found_earlier + in_call;
}
