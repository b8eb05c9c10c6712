#include "device/device.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/events.h"
#include "core/feature.h"
#include "core/loose.h"
#include "core/settings.h"
#include "core/store.h"
#include "core/timer.h"
#include "device/idle.h"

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
              [TAU_MAPPING] = MOVE("Memory map or unmap", TRANSFER, "Bytes mapped from Device"),
              [TAU_PAGES_TO_DEVICE] = PAGES("Host to Device"),
              [TAU_PAGES_TO_HOST] = PAGES("Device to Host"),
              [TAU_PAGES_TO_PEER] = PAGES("Peer to Peer")};
static const char migrations[] = "unified memory"; /* as the kind of a queue */

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static bool thread_per_queue;
static struct lane {
  struct tau_queue queue;
  struct tau_thread *thread;
  uint64_t free_from_ns;
  struct lane *first;           /* of its device */
  struct tau_idleness idleness; /* of the device, if this is its first lane */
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

enum tau_copy tau_copy_between(bool from_device, bool to_device) {
  if (from_device) return to_device ? TAU_WITHIN_DEVICE : TAU_TO_HOST;
  return to_device ? TAU_TO_DEVICE : TAU_OTHER_COPY;
}

const char *tau_bytes_label(enum tau_copy copy) { return copies[copy].bytes; }

unsigned tau_number_among(struct tau_handles *handles, uintptr_t handle) {
  uintptr_t stored = handle + 1; /* A handle may be 0. */
  unsigned number = 0;
  for (; number < TAU_LENGTH(handles->each) - 1; number++) {
    uintptr_t found = handles->each[number];
    if (!found && atomic_compare_exchange_strong(&handles->each[number], &found, stored)) break;
    if (found == stored) break;
  }
  return number;
}

/* As far as threads tell queues apart. */
static struct tau_queue queue_shown(const struct tau_device_work *work) {
  struct tau_queue whole = {.interface = work->queue.interface, .device = work->queue.device};
  if (!work->kernel && work->copy >= TAU_PAGES_TO_DEVICE) {
    whole.kind = migrations;
    return whole;
  }
  return thread_per_queue || work->queue.is_apart ? work->queue : whole;
}

static void name_lane(int64_t id, const struct tau_queue *queue, size_t number) {
  char key[40], part[60] = "", lane[40] = "", name[160];
  if (queue->kind)
    snprintf(part, sizeof part, queue->kind == migrations ? ", %s" : ", %s %llu", queue->kind,
             (unsigned long long)queue->number);
  if (number > 1) snprintf(lane, sizeof lane, ", lane %zu", number);
  snprintf(key, sizeof key, "device %lld", (long long)id);
  snprintf(name, sizeof name, "%s device %u%s%s", queue->interface, queue->device, part, lane);
  tau_fact(key, name);
}

static struct lane *lane_for(const struct tau_device_work *work) {
  struct tau_queue queue = queue_shown(work);
  struct lane *first = NULL;
  size_t busy = 0;
  for (struct lane *lane = lanes; lane < lanes + lane_count; lane++) {
    if (lane->queue.interface != queue.interface || lane->queue.device != queue.device) continue;
    first = lane->first;
    if (lane->queue.kind != queue.kind || lane->queue.number != queue.number) continue;
    if (work->is_untimed || lane->free_from_ns <= work->start_ns) return lane;
    busy++;
  }
  if (lane_count == MAX_LANES) return &lanes[MAX_LANES - 1];
  int64_t id = -1 - (int64_t)lane_count;
  struct tau_thread *thread = tau_thread_of_device(id, work->start_ticks);
  if (!thread) return NULL;
  name_lane(id, &queue, busy + 1);
  struct lane *lane = &lanes[lane_count++];
  *lane = (struct lane){queue, thread, 0, first ? first : lane, {.lane = thread}};
  return lane;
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
  if (work->bytes) {
    double bytes = (double)work->bytes;
    struct tau_event *event =
        tau_add_value(thread, node, copies[work->copy].bytes, TAU_NO_PEER, bytes);
    tau_trace_value_at(thread, event, bytes, start);
  }
  if (work->is_untimed)
    tau_add_value(thread, node, TAU_EVENT_OF(TAU_EVENT_DEVICE_UNTIMED), TAU_NO_PEER, 1);
  /* First, as the time axis charges all since then to the timer that is being closed. */
  thread->record->last_ticks = thread->record->end_ticks = end;
  tau_pop(thread, end);
}

void tau_record_device_work(const struct tau_device_work *work) {
  static bool has_noted_untimed;
  pthread_mutex_lock(&mutex);
  struct lane *lane = tau_header ? lane_for(work) : NULL;
  if (lane) record(lane->thread, work);
  if (lane && !work->is_untimed) {
    lane->free_from_ns = work->start_ns + work->ns;
    tau_note_busy(&lane->first->idleness, work->call, work->start_ticks,
                  tau_ticks_after(work->start_ticks, (int64_t)work->ns));
  } else if (lane && !has_noted_untimed) {
    has_noted_untimed = true;
    tau_fact("device untimed", work->queue.interface);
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

uint64_t tau_ticks_after(uint64_t ticks, int64_t ns) {
  if (!ticks) ticks = tau_now();
  return ns < 0 ? ticks - tau_as_ticks((uint64_t)-ns) : ticks + tau_as_ticks((uint64_t)ns);
}

static void start_process(void) {
  mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  thread_per_queue = tau_setting_is_on("TAU_THREAD_PER_GPU_STREAM", false);
  lane_count = 0;
  kernel_paths = NULL;
  tau_forget_hosts();
}

/* This may be a signal handler, in the very thread that has the mutex. */
static void stop_process(void) {
  if (pthread_mutex_trylock(&mutex) != 0) return;
  for (struct lane *lane = lanes; lane < lanes + lane_count; lane++)
    tau_settle_idleness(&lane->idleness);
  pthread_mutex_unlock(&mutex);
}

const struct tau_feature tau_feature_device = {
    .process_start = start_process,
    .process_stop = stop_process,
    .sampled = tau_host_sampled,
    .was_absent = tau_host_was_absent,
};
