/* Waits for signals. They take ours too if it is in their set, and then have to wait again. */
#include <errno.h>

#include "blocking/blocking.h"
#include "sampling/sampling.h"

TAU_DECLARE_REAL(sigwait)
TAU_DECLARE_REAL(sigwaitinfo)
TAU_DECLARE_REAL(sigtimedwait)

static tau_word call(tau_untyped *real, const void *set, void *answer, const void *timeout,
                     void *frame) {
  const tau_word words[6] = {(tau_word)set, (tau_word)answer, (tau_word)timeout};
  if (!tau_watches_blocking()) return real(words[0], words[1], words[2], 0, 0, 0);
  return timeout ? tau_watch_moving(real, words, frame) : tau_watch_waiting(real, words, frame);
}

/* Ours is sent only while the thread runs, so it is found at once, and `timeout` still holds. */
static int wait_for_programs(tau_untyped *real, const sigset_t *set, siginfo_t *info,
                             const struct timespec *timeout, void *frame) {
  siginfo_t own;
  if (!info) info = &own;
  int number;
  do number = (int)call(real, set, info, timeout, frame);
  while (number == TAU_SAMPLE_SIGNAL && tau_alarm_sent(info));
  return number;
}

TAU_EXPORT __typeof__(sigtimedwait) wrap_sigtimedwait __asm__(TAU_WRAPPER_SYMBOL(sigtimedwait));
int wrap_sigtimedwait(const sigset_t *set, siginfo_t *info, const struct timespec *timeout) {
  int number = wait_for_programs(TAU_UNTYPED_REAL(sigtimedwait), set, info, timeout,
                                 __builtin_frame_address(0));
  TAU_IN_ORDER(); /* No tail call: the path is unwound from this frame. */
  return number;
}

TAU_EXPORT __typeof__(sigwaitinfo) wrap_sigwaitinfo __asm__(TAU_WRAPPER_SYMBOL(sigwaitinfo));
int wrap_sigwaitinfo(const sigset_t *set, siginfo_t *info) {
  int number =
      wait_for_programs(TAU_UNTYPED_REAL(sigwaitinfo), set, info, NULL, __builtin_frame_address(0));
  TAU_IN_ORDER();
  return number;
}

/* sigwait does not say who sent a signal, so sigwaitinfo is asked where it could be us. */
TAU_EXPORT __typeof__(sigwait) wrap_sigwait __asm__(TAU_WRAPPER_SYMBOL(sigwait));
int wrap_sigwait(const sigset_t *set, int *taken) {
  void *frame = __builtin_frame_address(0);
  int saved_errno = errno, error = 0;
  if (sigismember(set, TAU_SAMPLE_SIGNAL)) {
    int number;
    do number = wait_for_programs(TAU_UNTYPED_REAL(sigwaitinfo), set, NULL, NULL, frame);
    while (number < 0 && errno == EINTR);
    if (number < 0)
      error = errno;
    else
      *taken = number;
  } else {
    error = (int)call(TAU_UNTYPED_REAL(sigwait), set, taken, NULL, frame);
  }
  errno = saved_errno;
  return error;
}
