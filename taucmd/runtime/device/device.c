#include "device/device.h"

#include <pthread.h>
#include <stdio.h>

#include "core/events.h"
#include "core/feature.h"
#include "core/library.h"
#include "core/loose.h"
#include "core/store.h"
#include "core/timer.h"

#define MAX_QUEUES 256 /* Later ones share the last thread. */
#define COPY(name)                                                                                 \
  {TAU_LABEL("Memory copy " name, "GPU copy"),                                                     \
   TAU_LABEL("Bytes copied from " name, TAU_WITH_CONTEXT)}

static const struct {
  const char *timer, *bytes;
} copies[] = {COPY("Host to Device"), COPY("Device to Host"), COPY("Device to Device"),
              COPY("Other to Other")};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct queue {
  const char *name;
  struct tau_thread *thread;
} queues[MAX_QUEUES];
static size_t queue_count;

static struct tau_thread *thread_for(const char *name, uint64_t start_ticks) {
  const char *label = tau_label(name, "", NULL, 0);
  for (size_t i = 0; i < queue_count; i++)
    if (queues[i].name == label || i == MAX_QUEUES - 1) return queues[i].thread;
  char key[40];
  struct tau_thread *thread = tau_thread_of_device(-1 - (int64_t)queue_count, start_ticks);
  snprintf(key, sizeof key, "device %lld", -1 - (long long)queue_count);
  tau_fact(key, name);
  queues[queue_count++] = (struct queue){label, thread};
  return thread;
}

/* A device's idle time is charged to nothing, and work that overlaps keeps its whole time. */
static void record(struct tau_thread *thread, const struct tau_device_work *work) {
  struct tau_node *parent =
      work->call ? tau_copy_path(&thread->timers, work->call) : thread->frames->node;
  const char *label = work->kernel ? work->kernel : copies[work->copy].timer;
  struct tau_node *node = tau_child(&thread->timers, parent, TAU_NAMED, (uintptr_t)label);
  uint64_t end = tau_ticks_after(work->start_ticks, (int64_t)work->ns);
  if (!node || !tau_push_loose(thread, node, work->start_ticks)) return;
  node->ticks += end - work->start_ticks;
  if (work->bytes > 0) {
    struct tau_event *event =
        tau_add_value(thread, node, copies[work->copy].bytes, TAU_NO_PEER, work->bytes);
    tau_trace_value_at(thread, event, work->bytes, work->start_ticks);
  }
  tau_pop(thread, end);
  if (end > thread->record->end_ticks) thread->record->last_ticks = thread->record->end_ticks = end;
}

void tau_record_device_work(const struct tau_device_work *work) {
  pthread_mutex_lock(&mutex);
  struct tau_thread *thread = tau_header ? thread_for(work->queue, work->start_ticks) : NULL;
  if (thread) record(thread, work);
  pthread_mutex_unlock(&mutex);
}

const struct tau_node *tau_current_call(uint64_t *start_ticks) {
  *start_ticks = tau_self ? tau_self->top->start : 0;
  return tau_self ? tau_self->top->node : NULL;
}

uint64_t tau_ticks_after(uint64_t ticks, int64_t ns) {
  if (!ticks) ticks = tau_now();
  return ns < 0 ? ticks - tau_as_ticks((uint64_t)-ns) : ticks + tau_as_ticks((uint64_t)ns);
}

void tau_start_call(const char *label, void *frame) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  bool is_nested = thread->top->node->kind == TAU_LIBRARY;
  struct tau_node *node =
      is_nested ? tau_child(&thread->timers, thread->top->under, TAU_LIBRARY, (uintptr_t)label)
                : tau_called_node(thread, TAU_LIBRARY, label, frame, (uintptr_t)label);
  tau_open_loose(thread, node, 0);
  tau_release(thread);
}

static void start_process(void) {
  mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  queue_count = 0;
}

const struct tau_feature tau_feature_device = {.process_start = start_process};
