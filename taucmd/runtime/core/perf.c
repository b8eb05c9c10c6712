#include "core/perf.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SOFTWARE(name, kernels)                                                                    \
  {name, "PERF_COUNT_SW_" #kernels, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##kernels}
#define HARDWARE(name, kernels)                                                                    \
  {name, "PERF_COUNT_HW_" #kernels, PERF_TYPE_HARDWARE, PERF_COUNT_HW_##kernels}

/* taucmd/settings/metrics.py has the same names. */
static const struct {
  const char *name, *kernels_name;
  uint32_t type, config;
} events[] = {
    SOFTWARE("page-faults", PAGE_FAULTS),
    SOFTWARE("minor-faults", PAGE_FAULTS_MIN),
    SOFTWARE("major-faults", PAGE_FAULTS_MAJ),
    SOFTWARE("context-switches", CONTEXT_SWITCHES),
    SOFTWARE("cpu-migrations", CPU_MIGRATIONS),
    SOFTWARE("task-clock", TASK_CLOCK),
    HARDWARE("cycles", CPU_CYCLES),
    HARDWARE("instructions", INSTRUCTIONS),
    HARDWARE("cache-references", CACHE_REFERENCES),
    HARDWARE("cache-misses", CACHE_MISSES),
    HARDWARE("branches", BRANCH_INSTRUCTIONS),
    HARDWARE("branch-misses", BRANCH_MISSES),
    HARDWARE("stalled-cycles-frontend", STALLED_CYCLES_FRONTEND),
    HARDWARE("stalled-cycles-backend", STALLED_CYCLES_BACKEND),
};

bool tau_perf_event_named(const char *name, struct perf_event_attr *event) {
  for (size_t i = 0; i < TAU_LENGTH(events); i++)
    if (strcasecmp(name, events[i].name) == 0 || strcasecmp(name, events[i].kernels_name) == 0) {
      /* Switches and migrations happen in the kernel, so in user mode they would count 0. */
      bool in_kernel = strstr(events[i].name, "switches") || strstr(events[i].name, "migrations");
      *event = (struct perf_event_attr){.type = events[i].type,
                                        .size = sizeof *event,
                                        .config = events[i].config,
                                        .exclude_kernel = !in_kernel,
                                        .exclude_hv = 1};
      return true;
    }
  return false;
}

int tau_perf_open(struct perf_event_attr *event, int leader) {
  int low = (int)syscall(SYS_perf_event_open, event, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
  if (low < 0) return -1;
  int fd = fcntl(low, F_DUPFD_CLOEXEC, TAU_FIRST_PERF_FD);
  tau_close(low);
  if (fd >= 0 && fd < TAU_FIRST_PERF_FD + TAU_PERF_FDS) return fd;
  /* Counters may go higher. Only sampling needs to know its descriptors by number. */
  if (fd >= 0 && !event->sample_period) return fd;
  tau_close(fd);
  errno = EMFILE;
  return -1;
}

bool tau_perf_is_open(int fd) {
  uint64_t id;
  return fd >= 0 && ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0;
}
