/* A thread that blocks every signal would go unsampled. So unless the program handles our signal
 * itself, it only seems to be blocked. */
#include <errno.h>
#include <pthread.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "core/signals.h"
#include "sampling/sampling.h"

TAU_DECLARE_WRAP(sigprocmask);
TAU_DECLARE_WRAP(pthread_sigmask);

static tau_handler *our_handler;

/* SA_ONSTACK: where the thread has a signal stack, its own may be too small for a handler. */
static struct sigaction always_ours(const struct sigaction *programs) {
  (void)programs;
  struct sigaction action = {.sa_sigaction = our_handler,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  sigfillset(&action.sa_mask);
  return action;
}

void tau_install_handler(tau_handler *handler) {
  our_handler = handler;
  tau_keep_signal(TAU_SAMPLE_SIGNAL, always_ours);
  if (!tau_program_handles(TAU_SAMPLE_SIGNAL) &&
      tau_mask_one_signal(SIG_UNBLOCK, TAU_SAMPLE_SIGNAL))
    tau_spared_signal = TAU_SAMPLE_SIGNAL;
}

void tau_deliver_to_program(int number, siginfo_t *info, void *context) {
  if (!tau_spared_signal || tau_program_handles(number)) {
    tau_forward_signal(number, info, context);
    return;
  }
  /* The program may wait for it later, so it is blocked after all, and sent again. */
  int saved_errno = errno;
  sigaddset(&((ucontext_t *)context)->uc_sigmask, number);
  if (info->si_code == SI_TKILL)
    syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info);
  else if (syscall(SYS_rt_sigqueueinfo, getpid(), number, info) != 0)
    kill(getpid(), number);
  errno = saved_errno;
}

typedef int mask_function(int how, const sigset_t *set, sigset_t *old);

static int change_mask(mask_function *real, int how, const sigset_t *set, sigset_t *old) {
  if (!our_handler) return real(how, set, old);
  bool seemed_blocked = tau_spared_signal, is_named = set && sigismember(set, TAU_SAMPLE_SIGNAL);
  bool spares = is_named && how != SIG_UNBLOCK && !tau_program_handles(TAU_SAMPLE_SIGNAL);
  sigset_t rest;
  if (spares) {
    rest = *set;
    sigdelset(&rest, TAU_SAMPLE_SIGNAL);
  }
  if (is_named || (set && how == SIG_SETMASK)) tau_spared_signal = spares ? TAU_SAMPLE_SIGNAL : 0;
  int result = real(how, spares ? &rest : set, old);
  if (result == 0 && old && seemed_blocked) sigaddset(old, TAU_SAMPLE_SIGNAL);
  return result;
}

int TAU_WRAP(sigprocmask)(int how, const sigset_t *set, sigset_t *old) {
  return change_mask(TAU_REAL(sigprocmask), how, set, old);
}

int TAU_WRAP(pthread_sigmask)(int how, const sigset_t *set, sigset_t *old) {
  return change_mask(TAU_REAL(pthread_sigmask), how, set, old);
}

/* What is read from a descriptor cannot be sifted. A set that has SIGKILL was made to mean "all",
 * and not for the sake of our signal. */
TAU_DECLARE_WRAP(signalfd);
int TAU_WRAP(signalfd)(int fd, const sigset_t *set, int flags) {
  sigset_t rest = *set;
  if (our_handler && sigismember(set, SIGKILL)) sigdelset(&rest, TAU_SAMPLE_SIGNAL);
  return TAU_REAL(signalfd)(fd, &rest, flags);
}
