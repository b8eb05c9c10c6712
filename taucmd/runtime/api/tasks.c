/* Tasks: threads of the profile that any of the program's threads can time things on. Threads and
 * tasks take their numbers from one count, as in TAU. */
#include "api/api.h"
#include "api/index.h"
#include "core/loose.h"
#include "core/timer.h"

#define MAX_TASKS 4096
#define FIRST_TID (-((int64_t)1 << 32)) /* below those of the queues of devices */

static atomic_int next_number, task_count;
static TAU_TLS int own_number;
static struct tau_lock lock; /* over the state of all tasks */

static void forget(void *task) { *(struct tau_thread **)task = NULL; }

/* A child of fork must not write to the tasks in its parent's file. */
void tau_number_threads_anew(void) {
  if (task_count) tau_index_each(TAU_TASKS, forget);
  next_number = task_count = 0;
  lock.held = false;
}

void tau_number_thread(struct tau_thread *thread) {
  (void)thread;
  own_number = next_number++;
}

int Tau_get_thread(void) {
  tau_attach();
  return own_number;
}

void Tau_set_thread(int thread) {
  if (thread != Tau_get_thread()) Tau_note("own threads");
}

int Tau_create_task(void) {
  if (!tau_attach()) return 0;
  if (task_count >= MAX_TASKS) {
    Tau_note("too many tasks");
    return own_number;
  }
  task_count++;
  int number = next_number++;
  struct tau_thread *task = tau_thread_of_device(FIRST_TID - number, tau_now());
  struct tau_thread **kept = tau_index_keep(TAU_TASKS, (uintptr_t)number, &task, sizeof task);
  if (kept) *kept = task;
  return number;
}

/* NULL if the number stands for the calling thread. */
static struct tau_thread *task_numbered(int number) {
  if (number == TAU_OWN_THREAD || number == Tau_get_thread()) return NULL;
  struct tau_thread **task = tau_index_find(TAU_TASKS, (uintptr_t)number);
  if (task && *task) return *task;
  Tau_note("other thread");
  return NULL;
}

/* While a task has no timer running, its time is charged to nothing. */
static struct tau_thread *claim(struct tau_thread *task) {
  tau_lock(&lock);
  struct tau_thread_record *record = task->record;
  uint64_t now = tau_now();
  if (now < record->last_ticks) now = record->last_ticks;
  if (task->top > task->frames) task->top->node->ticks += now - record->last_ticks;
  record->last_ticks = record->end_ticks = now;
  return task;
}

struct tau_thread *tau_claim_task(int number, uintptr_t sp) {
  struct tau_thread *task = task_numbered(number);
  if (task) return claim(task);
  struct tau_thread *thread = tau_claim_self(sp);
  if (thread) tau_advance(thread);
  return thread;
}

void tau_release_task(struct tau_thread *thread) {
  if (thread == tau_self)
    tau_release(thread);
  else
    tau_unlock(&lock);
}

void Tau_start_on_task(void *timer, int number) {
  struct tau_thread *task = task_numbered(number);
  if (!task) {
    tau_api_start(timer, TAU_OWN_SP());
    return;
  }
  if (!timer || tau_paused || !tau_group_is_on(Tau_timer_group(timer))) return;
  claim(task);
  struct tau_node *node = tau_child(&task->timers, task->top->under, TAU_NAMED, (uintptr_t)timer);
  if (node) tau_push_loose(task, node, task->record->last_ticks);
  tau_release_task(task);
}

/* The timers that were started inside it end with it. */
void Tau_stop_on_task(void *timer, int number) {
  struct tau_thread *task = task_numbered(number);
  if (!task) {
    tau_api_stop(timer, TAU_OWN_SP());
    return;
  }
  const struct tau_frame *frame = tau_find_loose(claim(task), timer);
  while (frame && task->top >= frame) tau_pop(task, task->record->last_ticks);
  tau_release_task(task);
}
