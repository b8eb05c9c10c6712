#include "device/device.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/events.h"
#include "core/feature.h"
#include "core/library.h"
#include "core/loose.h"
#include "core/store.h"
#include "core/timer.h"

#define MAX_LANES 1024 /* Beyond these, work goes to the last one. */
#define KERNEL_GROUP "GPU kernel"
#define MAX_NAME 60000
#define TRANSFER "GPU copy"
#define IN_MEMORY "GPU memory"
#define MOVE(timer, group, bytes) {TAU_LABEL(timer, group), TAU_LABEL(bytes, TAU_WITH_CONTEXT)}
#define COPY(way, group) MOVE("Memory copy " way, group, "Bytes copied from " way)
#define PAGES(way) MOVE("Unified memory " way, TRANSFER, "Bytes migrated from " way)

static const struct {
  const char *timer, *bytes;
} copies[] = {[TAU_TO_DEVICE] = COPY("Host to Device", TRANSFER),
              [TAU_TO_HOST] = COPY("Device to Host", TRANSFER),
              [TAU_WITHIN_DEVICE] = COPY("Device to Device", IN_MEMORY),
              [TAU_TO_PEER] = COPY("Peer to Peer", TRANSFER),
              [TAU_OTHER_COPY] = COPY("Other to Other", TRANSFER),
              [TAU_FILL] = MOVE("Memory set", IN_MEMORY, "Bytes set on Device"),
              [TAU_PAGES_TO_DEVICE] = PAGES("Host to Device"),
              [TAU_PAGES_TO_HOST] = PAGES("Device to Host"),
              [TAU_PAGES_TO_PEER] = PAGES("Peer to Peer")};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct lane {
  const char *queue; /* a label */
  struct tau_thread *thread;
  uint64_t free_from_ns;
} lanes[MAX_LANES];
static size_t lane_count;

/* Each call path of each lane that ends in a kernel. */
static struct kernel_path {
  struct kernel_path *next;
  struct tau_thread *thread;
  struct tau_node *node;
} *kernel_paths;

const char *tau_kernel_label(const char *name) {
  char *text;
  if (asprintf(&text, TAU_LABEL("%.*s", KERNEL_GROUP), MAX_NAME, name) < 0)
    return TAU_LABEL("unknown kernel", KERNEL_GROUP);
  const char *label = tau_label_like(text);
  free(text);
  return label;
}

static void name_lane(int64_t id, const char *queue, size_t number) {
  char key[40], name[100];
  snprintf(key, sizeof key, "device %lld", (long long)id);
  snprintf(name, sizeof name, number > 1 ? "%s, lane %zu" : "%s", queue, number);
  tau_fact(key, name);
}

static struct lane *lane_for(const struct tau_device_work *work) {
  const char *queue = tau_label(work->queue, "", NULL, 0);
  size_t busy = 0;
  for (struct lane *lane = lanes; lane < lanes + lane_count; lane++) {
    if (lane->queue != queue) continue;
    if (lane->free_from_ns <= work->start_ns) return lane;
    busy++;
  }
  if (lane_count == MAX_LANES) return &lanes[MAX_LANES - 1];
  int64_t id = -1 - (int64_t)lane_count;
  struct tau_thread *thread = tau_thread_of_device(id, work->start_ticks);
  if (!thread) return NULL;
  name_lane(id, work->queue, busy + 1);
  lanes[lane_count] = (struct lane){queue, thread, 0};
  return &lanes[lane_count++];
}

static void note_kernel_path(struct tau_thread *thread, struct tau_node *node) {
  struct kernel_path *path = malloc(sizeof *path);
  if (!path) return;
  *path = (struct kernel_path){kernel_paths, thread, node};
  kernel_paths = path;
}

/* A device's idle time is charged to nothing. */
static void record(struct tau_thread *thread, const struct tau_device_work *work) {
  struct tau_node *parent =
      work->call ? tau_copy_path(&thread->timers, work->call) : thread->frames->node;
  const char *label = work->kernel ? work->kernel : copies[work->copy].timer;
  struct tau_node *node = tau_child(&thread->timers, parent, TAU_NAMED, (uintptr_t)label);
  /* The two clocks are not tied exactly, and work must not seem to overlap because of that. */
  uint64_t start = work->start_ticks;
  if (start < thread->record->end_ticks) start = thread->record->end_ticks;
  uint64_t end = tau_ticks_after(start, (int64_t)work->ns);
  if (!node || !tau_push_loose(thread, node, start)) return;
  if (work->kernel && node->calls == 1) note_kernel_path(thread, node);
  node->ticks += end - start;
  if (work->bytes > 0) {
    struct tau_event *event =
        tau_add_value(thread, node, copies[work->copy].bytes, TAU_NO_PEER, work->bytes);
    tau_trace_value_at(thread, event, work->bytes, start);
  }
  tau_pop(thread, end);
  thread->record->last_ticks = thread->record->end_ticks = end;
}

void tau_record_device_work(const struct tau_device_work *work) {
  pthread_mutex_lock(&mutex);
  struct lane *lane = tau_header ? lane_for(work) : NULL;
  if (lane) {
    record(lane->thread, work);
    lane->free_from_ns = work->start_ns + work->ns;
  }
  pthread_mutex_unlock(&mutex);
}

/* Each path to the kernel gets the samples as weights, which share out its own time. Their count
 * is divided among the paths by that time. */
void tau_record_kernel_samples(const char *kernel, const char *file, int line, uint64_t samples) {
  char name[200];
  tau_label_name(kernel, name, sizeof name);
  const char *frame = tau_label(name, KERNEL_GROUP, file, 0);
  pthread_mutex_lock(&mutex);
  uint64_t all_ticks = 1;
  for (const struct kernel_path *path = kernel_paths; path; path = path->next)
    if (path->node->key == (uintptr_t)kernel) all_ticks += path->node->ticks;
  for (const struct kernel_path *path = kernel_paths; path; path = path->next) {
    if (path->node->key != (uintptr_t)kernel) continue;
    struct tau_node *node = tau_script_frame(&path->thread->samples, path->node, frame, line);
    if (!node) continue;
    node->ticks += samples;
    node->calls += (uint64_t)((unsigned __int128)samples * path->node->ticks / all_ticks) + 1;
  }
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
  lane_count = 0;
  kernel_paths = NULL;
}

const struct tau_feature tau_feature_device = {.process_start = start_process};
