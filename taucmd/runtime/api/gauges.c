/* Readings of memory, power and load that the program asks for: at one place, or from time to time.
 * TAU interrupts the program for the latter. We wait for its next start of a timer. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "api/api.h"
#include "core/events.h"
#include "core/floats.h"
#include "core/label.h"
#include "core/timer.h"
#include "footprint/footprint.h"
#include "power/power.h"

/* A runtime does without a feature that its compiler cannot build. */
#pragma weak tau_note_footprint
#pragma weak tau_note_power

#define NS_PER_SECOND UINT64_C(1000000000)

static atomic_uint followed, disabled; /* a bit for each gauge */
static _Atomic uint64_t interval_ns = 10 * NS_PER_SECOND, last_ns;

static void note_heap(struct tau_thread *thread) {
#if __GLIBC_PREREQ(2, 33)
  struct mallinfo2 heap = mallinfo2();
  double bytes = (double)(heap.uordblks + heap.hblkhd);
#else
  struct mallinfo heap = mallinfo();
  double bytes = (double)(unsigned)heap.uordblks + (unsigned)heap.hblkhd;
#endif
  tau_note_value(thread, TAU_EVENT_OF(TAU_EVENT_HEAP_SIZE), bytes / 1024);
}

/* Negative if the file does not say. */
static double kilobytes_in(const char *path, const char *key) {
  char text[4096];
  const char *line = tau_read_file(path, text, sizeof text) ? strstr(text, key) : NULL;
  return line ? (double)strtoull(line + strlen(key), NULL, 10) : -1;
}

/* What the host has free, or less under `ulimit -v`. */
static void note_headroom(struct tau_thread *thread) {
  double left = kilobytes_in("/proc/meminfo", "MemAvailable:");
  struct rlimit limit;
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    double allowed = (double)limit.rlim_cur / 1024 - kilobytes_in("/proc/self/status", "VmSize:");
    if (allowed < left) left = allowed;
  }
  if (left >= 0)
    tau_note_value(thread, TAU_LABEL("Memory Headroom Left (MB)", TAU_WITH_CONTEXT), left / 1024);
}

static void note_load(struct tau_thread *thread) {
  double load;
  if (getloadavg(&load, 1) == 1) tau_note_value(thread, TAU_LABEL("System load", ""), load);
}

static void (*const readers[])(struct tau_thread *) = {[TAU_GAUGE_HEAP] = note_heap,
                                                       [TAU_GAUGE_FOOTPRINT] = tau_note_footprint,
                                                       [TAU_GAUGE_HEADROOM] = note_headroom,
                                                       [TAU_GAUGE_POWER] = tau_note_power,
                                                       [TAU_GAUGE_LOAD] = note_load};

void Tau_read_gauge(enum Tau_gauge gauge) {
  bool is_wanted = readers[gauge] && !tau_paused && !(disabled >> gauge & 1);
  struct tau_thread *thread = is_wanted ? TAU_CLAIM_SELF() : NULL;
  if (!thread) return;
  TAU_KEEP_FLOAT_STATE();
  int saved_errno = errno;
  readers[gauge](thread);
  errno = saved_errno;
  tau_release(thread);
}

void tau_read_due_gauges(void) {
  if (!followed) return;
  uint64_t last = last_ns, now = tau_clock_ns(CLOCK_MONOTONIC);
  if (now - last < interval_ns || !atomic_compare_exchange_strong(&last_ns, &last, now)) return;
  for (enum Tau_gauge gauge = 0; gauge < TAU_LENGTH(readers); gauge++)
    if (followed >> gauge & 1) Tau_read_gauge(gauge);
}

void Tau_follow_gauge(enum Tau_gauge gauge) {
  last_ns = tau_clock_ns(CLOCK_MONOTONIC);
  followed |= 1u << gauge;
  tau_api_checks_starts = true;
  Tau_set_gauge_enabled(gauge, true);
  Tau_read_gauge(gauge);
}

void Tau_set_gauge_enabled(enum Tau_gauge gauge, int enabled) {
  if (enabled)
    disabled &= ~(1u << gauge);
  else
    disabled |= 1u << gauge;
}

void Tau_set_gauge_interval(int seconds) {
  if (seconds > 0) interval_ns = (uint64_t)seconds * NS_PER_SECOND;
}
