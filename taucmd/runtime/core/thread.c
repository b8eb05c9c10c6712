#include "core/thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/feature.h"
#include "core/floats.h"
#include "core/library.h"
#include "core/modules.h"
#include "core/process.h"
#include "core/signals.h"
#include "core/store.h"
#include "core/timer.h"
#include "core/unwind.h"

TAU_TLS struct tau_thread *tau_self;

static TAU_TLS bool attach_tried;
static pthread_key_t exit_key;

/* One mapping holds a thread's private state. Pages that it never uses cost nothing. */
static size_t state_size(void) {
  return sizeof(struct tau_thread) + sizeof(struct tau_path_cache) + tau_unwinder_size;
}

struct bounds {
  uintptr_t low, high;
};

/* This calls malloc. */
static struct bounds stack_of(pthread_t id) {
  pthread_attr_t attributes;
  void *low = NULL;
  size_t size = 0;
  if (pthread_getattr_np(id, &attributes) != 0) return (struct bounds){0, 0};
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  return (struct bounds){(uintptr_t)low, (uintptr_t)low + size};
}

static struct tau_thread *create(uintptr_t start_routine, uintptr_t stack_base) {
  struct tau_thread_record *record = tau_store_block(TAU_BLOCK_THREAD, sizeof *record);
  struct tau_thread *thread = record ? tau_map(state_size()) : NULL;
  if (!thread) return NULL;
  thread->record = record;
  thread->long_ticks = INT64_MAX;
  thread->stack_base = stack_base;
  thread->paths = (struct tau_path_cache *)(thread + 1);
  thread->unwinder = (struct tau_unwinder *)(thread->paths + 1);
  tau_table_init(&thread->timers, record);
  tau_table_init(&thread->samples, record);
  struct tau_node *root = tau_add_root(&thread->timers, start_routine);
  if (!root) {
    tau_unmap(thread, state_size());
    return NULL;
  }
  thread->top = thread->frames = thread->first_frames;
  thread->last_frame = thread->frames + TAU_LENGTH(thread->first_frames) - 1;
  *thread->top =
      (struct tau_frame){.node = root, .under = root, .sp = UINTPTR_MAX, .limit = UINTPTR_MAX};
  record->tid = syscall(SYS_gettid);
  record->start_ticks = record->last_ticks = tau_now();
  record->current = root;
  TAU_IN_ORDER();
  record->root = root;
  return thread;
}

static void begin(struct tau_thread *thread) {
  pthread_setspecific(exit_key, thread);
  tau_self = thread;
  TAU_EACH_FEATURE(thread_start, thread);
}

static struct tau_thread *attach(uintptr_t start_routine, uintptr_t stack_base,
                                 const struct bounds *known_stack) {
  /* Starting up calls libc, which can call the program's own, instrumented, malloc. */
  if (attach_tried) return NULL;
  attach_tried = true;
  TAU_KEEP_FLOAT_STATE();
  int saved_errno = errno;
  struct tau_thread *thread = tau_process_start() ? create(start_routine, stack_base) : NULL;
  if (thread) {
    struct bounds stack = known_stack ? *known_stack : stack_of(pthread_self());
    thread->stack_low = stack.low;
    thread->stack_high = stack.high;
    begin(thread);
  }
  errno = saved_errno;
  return thread;
}

struct tau_thread *tau_attach(void) { return tau_self ? tau_self : attach(0, UINTPTR_MAX, NULL); }

struct tau_thread *tau_thread_of_device(int64_t id, uint64_t start_ticks) {
  struct tau_thread *thread = create(0, UINTPTR_MAX);
  if (!thread) return NULL;
  thread->record->tid = id;
  thread->record->start_ticks = thread->record->last_ticks = thread->record->end_ticks =
      start_ticks;
  TAU_EACH_FEATURE(device_start, thread);
  return thread;
}

struct tau_thread *tau_reattach(void) {
  struct tau_thread *former = tau_self;
  tau_self = NULL;
  pthread_setspecific(exit_key, NULL);
  struct tau_thread *thread = former && tau_header ? create(0, former->stack_base) : NULL;
  if (!thread) return NULL;
  thread->stack_low = former->stack_low;
  thread->stack_high = former->stack_high;
  begin(thread);
  return former;
}

/* Runs for every way a thread can end: return, pthread_exit and cancellation. */
static void detach(void *state) {
  struct tau_thread *thread = state;
  thread->busy = UINTPTR_MAX;
  TAU_EACH_FEATURE(thread_stop, thread);
  tau_self = NULL;
  TAU_IN_ORDER();
  thread->record->end_ticks = tau_now();
  TAU_EACH_FEATURE(thread_free, thread);
  tau_table_free(&thread->timers);
  tau_table_free(&thread->samples);
  tau_free_frames(thread);
  tau_unmap(thread, state_size());
}

void tau_threads_start(void) { pthread_key_create(&exit_key, detach); }

/* A thread's first malloc or free takes 64 MB of address space for an arena. So its creator looks
 * up its stack for it, while it waits: were it to end meanwhile, its id would be invalid. */
struct launch {
  void *(*routine)(void *);
  void *argument;
  int spared_signal;
  struct bounds stack;
  atomic_int is_ready;
};

static const struct tau_module *_Atomic ignored[4];
static atomic_size_t ignored_count;

void tau_ignore_threads_of(uintptr_t code) {
  size_t index = ignored_count++;
  if (index < TAU_LENGTH(ignored)) ignored[index] = tau_module_at(code);
}

static bool is_ignored(uintptr_t routine) {
  for (size_t i = 0; i < TAU_LENGTH(ignored) && ignored[i]; i++)
    if (routine >= ignored[i]->start && routine < ignored[i]->end) return true;
  return false;
}

static void *run_thread(void *boxed) {
  struct launch *launch = boxed;
  int saved_errno = errno;
  while (!launch->is_ready) syscall(SYS_futex, &launch->is_ready, FUTEX_WAIT_PRIVATE, 0, NULL);
  void *(*routine)(void *) = launch->routine, *argument = launch->argument;
  tau_spared_signal = launch->spared_signal;
  attach_tried = is_ignored((uintptr_t)routine);
  attach((uintptr_t)routine, (uintptr_t)__builtin_frame_address(0), &launch->stack);
  tau_unmap(launch, sizeof *launch);
  errno = saved_errno;
  void *result = routine(argument);
  TAU_IN_ORDER(); /* No tail call: this frame is where unwinding stops. */
  return result;
}

TAU_DECLARE_WRAP(pthread_create);
int TAU_WRAP(pthread_create)(pthread_t *id, const pthread_attr_t *attributes,
                             void *(*routine)(void *), void *argument) {
  struct launch *launch = tau_attach() ? tau_map(sizeof *launch) : NULL;
  if (!launch) return TAU_REAL(pthread_create)(id, attributes, routine, argument);
  *launch = (struct launch){routine, argument, tau_spared_signal, {0, 0}, 0};
  sigset_t blocked, before;
  sigemptyset(&blocked);
  if (is_ignored((uintptr_t)routine)) sigfillset(&blocked); /* The new thread inherits this. */
  tau_signal_mask(SIG_BLOCK, &blocked, &before);
  int error = TAU_REAL(pthread_create)(id, attributes, run_thread, launch), saved_errno = errno;
  tau_signal_mask(SIG_SETMASK, &before, NULL);
  if (error) {
    tau_unmap(launch, sizeof *launch);
    return error;
  }
  launch->stack = stack_of(*id);
  launch->is_ready = 1;
  syscall(SYS_futex, &launch->is_ready, FUTEX_WAKE_PRIVATE, 1);
  errno = saved_errno;
  return 0;
}
