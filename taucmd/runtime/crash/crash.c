/* The call stack at a fatal signal. The signal then takes the course that it would have taken. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/feature.h"
#include "core/settings.h"
#include "core/signals.h"
#include "core/unwind.h"

#define STACK_SIZE ((size_t)256 << 10)
#define MAX_SURVIVED 8 /* A virtual machine faults all the time, on purpose. */

static bool enabled;
static atomic_int survived;
static TAU_TLS void *signal_stack; /* for a thread that has overflowed its own */

static TAU_TLS uintptr_t handler_sp;

static void record(struct tau_thread *thread, int number, void *context) {
  if (thread->busy) return;
  thread->busy = UINTPTR_MAX;
  const struct tau_stack *stack =
      tau_unwind_signal(thread, context, thread->stack_base, TAU_MAX_DEPTH / 2);
  thread->record->crash = tau_add_path(
      &(struct tau_path){&thread->samples, thread->frames, thread->frames->node, stack, context});
  thread->record->crash_signal = (uint64_t)number;
  thread->busy = 0;
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
  int saved_errno = errno;
  struct tau_thread *thread = tau_self;
  bool handled = tau_program_handles(number);
  /* A handler often ends by raising its signal again, from a place that says nothing. */
  bool is_echo = thread && thread->record->crash_signal == (uint64_t)number && info->si_code <= 0;
  if (thread && !is_echo && (!handled || survived < MAX_SURVIVED)) record(thread, number, context);
  errno = saved_errno;
  if (handled) {
    handler_sp = (uintptr_t)__builtin_frame_address(0);
    tau_forward_signal(number, info, context);
    if (tau_program_handles(number) && thread && number != SIGABRT) {
      thread->record->crash_signal = 0;
      if (survived < MAX_SURVIVED) survived++;
    }
  } else {
    tau_reset_signal(number);
    syscall(SYS_rt_tgsigqueueinfo, getpid(), syscall(SYS_gettid), number, info);
  }
}

/* Where the program has a handler, ours runs with its mask and its flags. */
static struct sigaction ours_first(const struct sigaction *programs) {
  struct sigaction action = *programs;
  if (programs->sa_handler == SIG_IGN) return action;
  if (programs->sa_handler == SIG_DFL) action.sa_flags = SA_ONSTACK;
  action.sa_sigaction = on_fatal_signal;
  action.sa_flags = (action.sa_flags | SA_SIGINFO) & (int)~SA_RESETHAND;
  return action;
}

static void start_process(void) {
  static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
  enabled = tau_setting_is_on("TAU_TRACK_SIGNALS", true);
  for (size_t i = 0; enabled && i < TAU_LENGTH(fatal); i++) tau_keep_signal(fatal[i], ours_first);
}

static void start_thread(struct tau_thread *thread) {
  (void)thread;
  stack_t now;
  if (!enabled || sigaltstack(NULL, &now) != 0 || !(now.ss_flags & SS_DISABLE)) return;
  if ((signal_stack = tau_map(STACK_SIZE)))
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = STACK_SIZE}, NULL);
}

/* A handler that calls exit has not survived. One that left by longjmp has. */
static void stop_thread(struct tau_thread *thread) {
  if (handler_sp && (uintptr_t)__builtin_frame_address(0) > handler_sp)
    thread->record->crash_signal = 0;
}

static void free_thread(struct tau_thread *thread) {
  (void)thread;
  stack_t now;
  if (!signal_stack || sigaltstack(NULL, &now) != 0) return;
  if (now.ss_sp != signal_stack || sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0)
    tau_unmap(signal_stack, STACK_SIZE);
}

const struct tau_feature tau_feature_crash = {
    .process_start = start_process,
    .thread_start = start_thread,
    .thread_stop = stop_thread,
    .thread_free = free_thread,
};
