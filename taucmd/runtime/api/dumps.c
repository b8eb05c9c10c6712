/* Saving the profile while the program runs. A trial has a folder of its own, so only a program
 * outside one writes files beside it. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "api/api.h"
#include "core/process.h"
#include "core/store.h"
#include "core/timer.h"

#define MAX_SNAPSHOTS 1000
#define MAX_SNAPSHOT_BYTES ((size_t)256 << 20)
#define NAMES_PREFIX "dump_functionnames_n,c,t" /* see taucmd/runner/dumps.py */

static void bring_up_to_date(void) {
  struct tau_thread *thread = tau_claim_task(TAU_OWN_THREAD, TAU_OWN_SP());
  if (thread) tau_release(thread);
}

void Tau_dump_prefix(const char *prefix) {
  if (prefix && tau_attach()) tau_process_dump(prefix);
}

int Tau_dump(void) {
  Tau_dump_prefix("dump");
  return 0;
}

void Tau_dump_function_names(void) { Tau_dump_prefix(NAMES_PREFIX); }

void Tau_dump_dated(const char *prefix) {
  char date[64], dated[TAU_MAX_NAME];
  time_t now = time(NULL);
  struct tm parts;
  if (!localtime_r(&now, &parts) || !strftime(date, sizeof date, "%a-%b-%d-%H:%M:%S-%Y", &parts))
    return;
  snprintf(dated, sizeof dated, "%s__%s__", prefix, date);
  Tau_dump_prefix(dated);
}

/* A trial's time axis can show the profile up to any moment, so the moment is all that it keeps. */
static void note_moment(const char *name, unsigned number) {
  char key[TAU_MAX_NAME], seconds[32];
  uint64_t ms = (tau_clock_ns(CLOCK_REALTIME) - tau_header->start_epoch_ns) / 1000000;
  snprintf(key, sizeof key, "Snapshot %u: %.500s", number, name);
  snprintf(seconds, sizeof seconds, "%lu.%03lu s", (unsigned long)(ms / 1000),
           (unsigned long)(ms % 1000));
  Tau_metadata(key, seconds);
  Tau_note("snapshot moments");
}

/* The raw file is valid at every moment. Its copies are finished with it, when the process ends. */
static bool copy_raw_file(const char *name, unsigned number) {
  static atomic_size_t bytes;
  char path[PATH_MAX + 32];
  size_t size = tau_header->used;
  if (atomic_fetch_add(&bytes, size) + size > MAX_SNAPSHOT_BYTES) return false;
  snprintf(path, sizeof path, "%s.%u.snapshot", tau_store_path(), number);
  tau_fact("snapshot", name);
  bring_up_to_date();
  return tau_store_copy(path);
}

void Tau_profile_snapshot(const char *name) {
  static atomic_uint count;
  if (!name || !tau_attach()) return;
  int saved_errno = errno;
  unsigned number = ++count;
  if (number <= MAX_SNAPSHOTS && tau_is_in_trial())
    note_moment(name, number);
  else if (number > MAX_SNAPSHOTS || !copy_raw_file(name, number))
    Tau_note("too many snapshots");
  errno = saved_errno;
}

void Tau_profile_snapshot_1l(const char *name, int number) {
  char text[TAU_MAX_NAME];
  if (!name) return;
  snprintf(text, sizeof text, "%.500s %d", name, number);
  Tau_profile_snapshot(text);
}
