#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"
#include "sampling/sampling.h"

static char timer_tag;
static atomic_bool is_perf_fd[TAU_PERF_FDS];

static struct timespec as_timespec(uint64_t ns) {
  return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

void tau_alarm_start(struct tau_alarm *alarm, uint64_t period_ns) {
  *alarm = (struct tau_alarm){.timer = -1, .perf_fd = -1};
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                           .sigev_signo = TAU_SAMPLE_SIGNAL,
                           .sigev_value.sival_ptr = &timer_tag};
  event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
  if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &alarm->timer) != 0) return;
  /* A random first interval gives threads shorter than the period their share of samples. */
  uint64_t first = 1 + (tau_now() * UINT64_C(0x9e3779b97f4a7c15) >> 16) % period_ns;
  struct itimerspec times = {as_timespec(period_ns), as_timespec(first)};
  syscall(SYS_timer_settime, alarm->timer, 0, &times, NULL);
}

void tau_alarm_set_period(struct tau_alarm *alarm, uint64_t period_ns) {
  struct itimerspec times = {as_timespec(period_ns), as_timespec(period_ns)};
  if (alarm->timer >= 0) syscall(SYS_timer_settime, alarm->timer, 0, &times, NULL);
}

int tau_open_signalling_event(struct perf_event_attr *event) {
  int fd = tau_perf_open(event, -1);
  if (fd < 0) return -1;
  is_perf_fd[fd - TAU_FIRST_PERF_FD] = true;
  struct f_owner_ex owner = {F_OWNER_TID, (pid_t)syscall(SYS_gettid)};
  if (fcntl(fd, F_SETSIG, TAU_SAMPLE_SIGNAL) == 0 && fcntl(fd, F_SETOWN_EX, &owner) == 0 &&
      fcntl(fd, F_SETFL, O_ASYNC) == 0)
    return fd;
  tau_close(fd);
  return -1;
}

void tau_close_signalling_event(int fd) {
  if (tau_perf_is_open(fd) && ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) == 0) tau_close(fd);
}

void tau_alarm_refine(struct tau_alarm *alarm, struct perf_event_attr event) {
  if (alarm->perf_tried) return;
  alarm->perf_tried = true;
  alarm->perf_fd = tau_open_signalling_event(&event);
}

void tau_alarm_stop(struct tau_alarm *alarm) {
  if (alarm->timer >= 0) syscall(SYS_timer_delete, alarm->timer);
  tau_close_signalling_event(alarm->perf_fd);
  *alarm = (struct tau_alarm){.timer = -1, .perf_fd = -1, .perf_tried = true};
}

bool tau_alarm_sent(const siginfo_t *info) {
  if (info->si_code == SI_TIMER) return info->si_value.sival_ptr == &timer_tag;
  unsigned index = (unsigned)(info->si_fd - TAU_FIRST_PERF_FD);
  bool is_overflow = info->si_code == POLL_IN || info->si_code == POLL_HUP;
  return is_overflow && index < TAU_PERF_FDS && is_perf_fd[index];
}
