#include "core/signals.h"

TAU_DECLARE_WRAP(sigaction);

TAU_TLS int tau_spared_signal;

static struct {
  tau_signal_policy *policy;
  struct sigaction programs;
} kept[_NSIG];

bool tau_mask_one_signal(int how, int number) {
  sigset_t one, before;
  sigemptyset(&one);
  sigemptyset(&before);
  sigaddset(&one, number);
  tau_signal_mask(how, &one, &before);
  return sigismember(&before, number);
}

static bool is_kept(int number) { return number > 0 && number < _NSIG && kept[number].policy; }

static void apply(int number, struct sigaction programs) {
  kept[number].programs = programs;
  struct sigaction action = kept[number].policy(&programs);
  TAU_REAL(sigaction)(number, &action, NULL);
  if (number == tau_spared_signal && tau_program_handles(number)) {
    tau_mask_one_signal(SIG_BLOCK, number);
    tau_spared_signal = 0;
  }
}

void tau_keep_signal(int number, tau_signal_policy *policy) {
  struct sigaction programs;
  if (is_kept(number) || TAU_REAL(sigaction)(number, NULL, &programs) != 0) return;
  kept[number].policy = policy;
  apply(number, programs);
}

bool tau_program_handles(int number) {
  sighandler_t handler = kept[number].programs.sa_handler;
  return handler != SIG_DFL && handler != SIG_IGN;
}

void tau_forward_signal(int number, siginfo_t *info, void *context) {
  if (!tau_program_handles(number)) return;
  struct sigaction action = kept[number].programs;
  if (action.sa_flags & SA_RESETHAND) apply(number, (struct sigaction){.sa_handler = SIG_DFL});
  if (action.sa_flags & SA_SIGINFO)
    action.sa_sigaction(number, info, context);
  else
    action.sa_handler(number);
}

void tau_reset_signal(int number) {
  TAU_REAL(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

int TAU_WRAP(sigaction)(int number, const struct sigaction *action, struct sigaction *old) {
  if (!is_kept(number)) return TAU_REAL(sigaction)(number, action, old);
  struct sigaction before = kept[number].programs;
  if (action) apply(number, *action);
  if (old) *old = before;
  return 0;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags) {
  sighandler_t before = kept[number].programs.sa_handler;
  apply(number, (struct sigaction){.sa_handler = handler, .sa_flags = flags});
  return before;
}

/* The standard that a program is compiled for decides which of these its signal() is. */
#define SETS_HANDLER(name, flags)                                                                  \
  TAU_DECLARE_WRAP(name);                                                                          \
  sighandler_t TAU_WRAP(name)(int number, sighandler_t handler) {                                  \
    if (!is_kept(number) || handler == SIG_ERR) return TAU_REAL(name)(number, handler);            \
    return set_handler(number, handler, (int)(flags));                                             \
  }

sighandler_t bsd_signal(int number, sighandler_t handler);

SETS_HANDLER(signal, SA_RESTART)
SETS_HANDLER(bsd_signal, SA_RESTART)
SETS_HANDLER(ssignal, SA_RESTART)
SETS_HANDLER(sysv_signal, SA_RESETHAND | SA_NODEFER)
SETS_HANDLER(__sysv_signal, SA_RESETHAND | SA_NODEFER)

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

TAU_DECLARE_WRAP(sigset);
sighandler_t TAU_WRAP(sigset)(int number, sighandler_t handler) {
  if (!is_kept(number)) return TAU_REAL(sigset)(number, handler);
  bool holds = handler == SIG_HOLD;
  sighandler_t before = holds ? kept[number].programs.sa_handler : set_handler(number, handler, 0);
  return tau_mask_one_signal(holds ? SIG_BLOCK : SIG_UNBLOCK, number) ? SIG_HOLD : before;
}

TAU_DECLARE_WRAP(sigignore);
int TAU_WRAP(sigignore)(int number) {
  if (!is_kept(number)) return TAU_REAL(sigignore)(number);
  set_handler(number, SIG_IGN, 0);
  return 0;
}
