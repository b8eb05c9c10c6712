#include "core/process.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/feature.h"
#include "core/floats.h"
#include "core/label.h"
#include "core/modules.h"
#include "core/settings.h"
#include "core/store.h"
#include "core/timer.h"
#include "core/unwind.h"

static char executable[PATH_MAX];
static char folder[PATH_MAX];
static bool in_trial;

#define POLL_INTERVAL_NS 100000000

bool tau_polls;

void tau_poll(struct tau_thread *thread, bool in_any_case) {
  static atomic_bool polling;
  static _Atomic uint64_t last_ns;
  uint64_t now = tau_polls ? tau_clock_ns(CLOCK_MONOTONIC) : 0;
  if (!now || (!in_any_case && now - last_ns < POLL_INTERVAL_NS) || atomic_exchange(&polling, true))
    return;
  last_ns = now;
  TAU_KEEP_FLOAT_STATE();
  TAU_EACH_FEATURE(poll, thread);
  polling = false;
}

static bool open_store(void) {
  if (!tau_store_open(folder)) return false;
  tau_describe_process(executable);
  TAU_EACH_FEATURE(process_start, );
  return true;
}

/* The parent's store stays mapped in the child: the former timers point into it. */
static void restart_in_child(void) {
  if (!tau_header) return;
  TAU_KEEP_FLOAT_STATE();
  int saved_errno = errno;
  struct tau_thread *forking = tau_self;
  tau_self = NULL;
  tau_modules_forget();
  tau_labels_after_fork();
  if (open_store()) tau_fact("forked", "1");
  tau_self = forking;
  struct tau_thread *former = tau_reattach();
  if (former && tau_claim(tau_self, (uintptr_t)__builtin_frame_address(0))) {
    tau_reopen_timers(tau_self, former);
    tau_release(tau_self);
  }
  errno = saved_errno;
}

/* In a trial everything is measured. Outside one, only what was built for it, or is under tau_exec.
 */
static bool choose_folder(void) {
  const char *wanted = getenv("TAUCMD_RAW");
  in_trial = wanted != NULL;
  if (in_trial) return realpath(wanted, folder) != NULL;
  if (!tau_setting("TAUCMD_PYTHON")) return false;
  if (!tau_setting_is_on("TAU_PROFILE", true) && !tau_setting_is_on("TAU_TRACE", false))
    return false;
  wanted = tau_setting("PROFILEDIR") ? tau_setting("PROFILEDIR") : ".";
  if (realpath(wanted, folder) && access(folder, W_OK) == 0) return true;
  dprintf(STDERR_FILENO, "tau: no profile will be written: %s: %s. Set PROFILEDIR.\n", wanted,
          strerror(errno));
  return false;
}

static bool is_ours_to_measure(void) {
#ifndef TAU_STATIC
  if (tau_built_setting("TAUCMD_STATIC")) return false; /* It brings its own runtime. */
#endif
  if (tau_setting_is_on("TAUCMD_OFF", false)) return false;
  if (readlink("/proc/self/exe", executable, sizeof executable - 1) < 0) return false;
  return tau_built_setting("TAUCMD_BUILT") || !tau_is_launcher(executable);
}

static void start_once(void) {
  if (!is_ours_to_measure() || !choose_folder()) return;
  tau_clock_start();
  tau_timers_start();
  tau_threads_start();
  tau_unwind_start();
  /* Under tau_exec, a program that this one starts would write over its files. */
  char *off = getenv("TAUCMD_OFF");
  if (!in_trial && off && *off) *off = '1';
  if (open_store()) pthread_atfork(NULL, NULL, restart_in_child);
}

bool tau_process_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_once);
  return tau_header != NULL;
}

/* A vfork child shares our memory but must not end our recording. */
static bool is_recording(void) { return tau_header && tau_header->pid == getpid(); }

void tau_process_end(void) {
  if (!is_recording()) return;
  struct tau_thread *thread = tau_self;
  if (thread && tau_claim(thread, (uintptr_t)__builtin_frame_address(0))) {
    TAU_EACH_FEATURE(thread_stop, thread);
    tau_poll(thread, true);
    tau_release(thread);
  }
  TAU_EACH_FEATURE(process_stop, );
  tau_store_close();
}

static void end_and_finish(void) {
  static atomic_bool ended;
  if (!is_recording() || atomic_exchange(&ended, true)) return;
  tau_process_end();
  if (!in_trial) tau_finish_now(tau_store_path(), NULL);
}

bool tau_is_in_trial(void) { return in_trial; }

void tau_process_dump(const char *prefix) {
  if (!is_recording()) return;
  tau_store_flush();
  if (!in_trial) tau_finish_now(tau_store_path(), prefix);
}

__attribute__((constructor(102))) static void on_load(void) { tau_attach(); }
__attribute__((destructor(101))) static void on_unload(void) { end_and_finish(); }

TAU_DECLARE_WRAP(_exit);
void TAU_WRAP(_exit)(int status) {
  end_and_finish();
  TAU_REAL(_exit)(status);
  __builtin_unreachable();
}

TAU_DECLARE_WRAP(_Exit);
void TAU_WRAP(_Exit)(int status) {
  end_and_finish();
  TAU_REAL(_Exit)(status);
  __builtin_unreachable();
}

#if !defined(TAU_STATIC) && !defined(__SANITIZE_THREAD__)
/* A program's ThreadSanitizer sees our libc calls but not our atomics, so it finds races. */
TAU_EXPORT const char *__tsan_default_suppressions(void);
const char *__tsan_default_suppressions(void) { return "race:libtaucmd\nsignal:libtaucmd\n"; }
#endif
