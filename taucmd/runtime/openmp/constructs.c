/* OpenMP's constructs as loose timers, through OMPT. A construct hangs below a frame at its source
 * line, which is how Python names it. Waits are library timers: no samples are taken in them. */
#include <stdlib.h>

#include "core/feature.h"
#include "core/label.h"
#include "core/library.h"
#include "core/loose.h"
#include "core/store.h"
#include "core/timer.h"
#include "device/device.h"
#include "openmp/helpers.h"
#include "openmp/libgomp.h"
#include "openmp/offload.h"
#include "openmp/ompt.h"

#define CONSTRUCT(name) TAU_LABEL("OpenMP " name, "OpenMP")
#define WAIT(name) TAU_LABEL("OpenMP " name, "OpenMP wait")

static const char parallel[] = CONSTRUCT("parallel"), task[] = CONSTRUCT("task");
static const char barrier[] = WAIT("barrier"), taskwait[] = WAIT("taskwait"), idle[] = WAIT("idle");

/* The anchors of timers. A task's is its OMPT data. */
enum { WORK = 2 };

struct region {
  const struct tau_node *node; /* in the tree of the thread that started it */
  bool is_of_helpers;
  unsigned size;
  struct tau_thread_record *_Atomic workers[];
};

/* See openmp/helpers.h. Between its tasks, such a thread is idle. */
static TAU_TLS bool is_helper;
static ompt_lookup_t runtime_code;

/* A task's data has the address of its code, or with this bit the frame that made a target task. */
#define OF_TARGET (UINT64_C(1) << 63)

static struct tau_node *at_line(struct tau_thread *thread, enum tau_node_kind kind,
                                const char *label, const void *code) {
  struct tau_node *parent = thread->top->under;
  if (code) parent = tau_child(&thread->timers, parent, TAU_FRAME, (uintptr_t)code - 1);
  return tau_child(&thread->timers, parent, kind, (uintptr_t)label);
}

static bool is_idle_helper(const struct tau_thread *thread) {
  return is_helper && thread->top->node->key == (uintptr_t)idle;
}

static void begin_idling(struct tau_thread *thread) {
  tau_open_loose(thread, at_line(thread, TAU_LIBRARY, idle, NULL), 0);
}

static const char *take_body(void) {
  const char *body = tau_outlined_body;
  tau_outlined_body = NULL;
  return body;
}

static void on_parallel_begin(ompt_data_t *task_data, const void *task_frame, ompt_data_t *data,
                              unsigned size, int flags, const void *code) {
  (void)task_data, (void)task_frame, (void)flags;
  struct region *region = data->ptr = calloc(1, sizeof *region + size * sizeof *region->workers);
  struct tau_thread *thread = region ? TAU_CLAIM_SELF() : NULL;
  if (!thread) return;
  if (tau_opens_team_of_helpers(thread, (uintptr_t)runtime_code)) {
    region->is_of_helpers = is_helper = true;
    begin_idling(thread);
    tau_release(thread);
    return;
  }
  const char *body = take_body();
  struct tau_node *node =
      tau_called_node(thread, body ? TAU_FRAME : TAU_NAMED, body ? body : parallel,
                      __builtin_frame_address(0), (uintptr_t)(body ? body : code));
  if (body) node = tau_child(&thread->timers, node, TAU_NAMED, (uintptr_t)parallel);
  tau_open_loose(thread, node, (uintptr_t)region);
  region->node = node;
  region->size = size;
  tau_release(thread);
}

/* Workers hear that a region has ended only when the next begins, so they are told here when. */
static void on_parallel_end(ompt_data_t *data) {
  struct region *region = data->ptr;
  struct tau_thread *thread = region ? TAU_CLAIM_SELF() : NULL;
  if (thread) {
    struct tau_frame *frame = tau_find_anchor(thread, region);
    if (frame) tau_close_through(thread, frame);
    for (unsigned i = 1; i < region->size; i++)
      if (region->workers[i]) region->workers[i]->released_ticks = thread->record->last_ticks;
    tau_release(thread);
  }
  data->ptr = NULL;
  free(region);
}

/* Ends a worker's region at the time that it really ended, and has it idle from then on. */
static void leave_region(struct tau_thread *thread) {
  struct tau_thread_record *record = thread->record;
  uint64_t released = record->released_ticks, now = tau_now();
  uint64_t end = released >= record->last_ticks && released < now ? released : now;
  if (thread->top == thread->frames || thread->top->node->key == (uintptr_t)idle) return;
  if (end > record->last_ticks) tau_charge(thread, end);
  while (thread->top > thread->frames) tau_pop(thread, record->last_ticks);
  struct tau_node *node = at_line(thread, TAU_LIBRARY, idle, NULL);
  if (node) tau_push_loose(thread, node, record->last_ticks);
}

static void on_implicit_task(int endpoint, ompt_data_t *data, ompt_data_t *task_data, unsigned size,
                             unsigned index, int flags) {
  (void)task_data, (void)size;
  struct tau_thread *thread = index && !(flags & TASK_INITIAL) ? TAU_CLAIM_SELF() : NULL;
  if (!thread) return;
  leave_region(thread);
  struct region *region = endpoint == SCOPE_BEGIN ? data->ptr : NULL;
  if (region && region->is_of_helpers) {
    is_helper = true;
    if (thread->top == thread->frames) begin_idling(thread);
  } else if (region && region->node) {
    tau_close_through(thread, thread->frames + 1);
    tau_open_loose(thread, tau_copy_path(&thread->timers, region->node), 0);
    if (index < region->size) region->workers[index] = thread->record;
  }
  tau_release(thread);
}

/* Some of gcc's constructs never say that they ended. They have, by the next one or a barrier. */
static void close_work(struct tau_thread *thread) {
  if (tau_is_loose(thread->top) && thread->top->anchor == WORK)
    tau_close_through(thread, thread->top);
}

static const char *work_label(int kind) {
  if (kind == WORK_LOOP || kind >= WORK_STATIC_LOOP) return CONSTRUCT("loop");
  if (kind == WORK_SECTIONS) return CONSTRUCT("sections");
  if (kind == WORK_SHARE) return CONSTRUCT("workshare");
  return kind == WORK_SINGLE ? CONSTRUCT("single") : NULL;
}

static void on_work(int kind, int endpoint, ompt_data_t *data, ompt_data_t *task_data,
                    uint64_t count, const void *code) {
  (void)data, (void)task_data, (void)count;
  const char *label = work_label(kind);
  struct tau_thread *thread = label ? TAU_CLAIM_SELF() : NULL;
  if (!thread) return;
  close_work(thread);
  if (endpoint == SCOPE_BEGIN)
    tau_open_loose(thread, at_line(thread, TAU_NAMED, label, code), WORK);
  tau_release(thread);
}

static void on_wait(int kind, int endpoint, ompt_data_t *data, ompt_data_t *task_data,
                    const void *code) {
  (void)data, (void)task_data;
  const char *label = kind == SYNC_TASKWAIT || kind == SYNC_TASKGROUP ? taskwait : barrier;
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  if (is_idle_helper(thread)) {
    /* It waits for tasks in a barrier. */
  } else if (endpoint == SCOPE_BEGIN) {
    if (label == barrier) close_work(thread);
    tau_open_loose(thread, at_line(thread, TAU_LIBRARY, label, code), 0);
  } else if (thread->record->released_ticks > thread->record->last_ticks) {
    leave_region(thread);
  } else if (thread->top->node->key == (uintptr_t)label) {
    tau_close_through(thread, thread->top);
  }
  tau_release(thread);
}

/* A lock that is only tested may never be acquired, so the wait is timed once it is over. */
static void on_mutex_acquire(void) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  tau_advance(thread);
  tau_release(thread);
}

static void on_mutex_acquired(int kind, uint64_t mutex, const void *code) {
  (void)mutex;
  const char *label = kind == MUTEX_CRITICAL  ? WAIT("critical wait")
                      : kind == MUTEX_ATOMIC  ? WAIT("atomic wait")
                      : kind == MUTEX_ORDERED ? WAIT("ordered wait")
                                              : WAIT("lock wait");
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  struct tau_node *node = at_line(thread, TAU_LIBRARY, label, code);
  if (node && tau_push_loose(thread, node, thread->record->last_ticks))
    tau_close_through(thread, thread->top);
  tau_release(thread);
}

static void on_task_create(ompt_data_t *parent, const void *task_frame, ompt_data_t *data,
                           int flags, int has_dependences, const void *code) {
  (void)parent, (void)task_frame, (void)has_dependences;
  const char *body = take_body();
  if (body) code = body + 1; /* as a return address would be */
  if (flags & TASK_EXPLICIT) data->ptr = code ? (void *)code : (void *)task;
  if (tau_target_task_maker) data->value = (uintptr_t)tau_target_task_maker | OF_TARGET;
  tau_target_task_maker = NULL;
}

/* A helper has no path of its own, so a target task hangs below the one that made it. */
static void open_task(struct tau_thread *thread, ompt_data_t *data) {
  const void *code = data->ptr == task ? NULL : data->ptr;
  struct tau_node *parent = thread->top->under;
  if (data->value & OF_TARGET) {
    const struct tau_node *maker = (void *)(uintptr_t)(data->value & ~OF_TARGET);
    code = maker->kind == TAU_FRAME ? (void *)(~maker->key + 1) : NULL;
    if (is_idle_helper(thread)) {
      tau_close_through(thread, thread->top);
      tau_work_for_host(maker);
      parent = tau_copy_path(&thread->timers, maker);
    }
  }
  if (code) parent = tau_child(&thread->timers, parent, TAU_FRAME, (uintptr_t)code - 1);
  tau_open_loose(thread, tau_child(&thread->timers, parent, TAU_NAMED, (uintptr_t)task),
                 (uintptr_t)data);
}

/* Either `next` starts inside `prior`, or `prior` gives way to the task that it started inside. */
static void on_task_schedule(ompt_data_t *prior, int status, ompt_data_t *next) {
  struct tau_thread *thread = next ? TAU_CLAIM_SELF() : NULL;
  if (!thread) return;
  struct tau_frame *frame;
  if ((status == TASK_SWITCH || status == TASK_YIELD) && next->ptr &&
      !tau_find_anchor(thread, next)) {
    open_task(thread, next);
  } else if (prior && prior->ptr && (frame = tau_find_anchor(thread, prior))) {
    tau_close_through(thread, frame);
    if (is_helper && thread->top == thread->frames) begin_idling(thread);
  }
  tau_release(thread);
}

static int initialize(ompt_lookup_t lookup, int device, ompt_data_t *tool_data) {
  (void)device, (void)tool_data;
  ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");
  runtime_code = lookup;
  set(ON_PARALLEL_BEGIN, (ompt_function_t)on_parallel_begin);
  set(ON_PARALLEL_END, (ompt_function_t)on_parallel_end);
  set(ON_IMPLICIT_TASK, (ompt_function_t)on_implicit_task);
  set(ON_WORK, (ompt_function_t)on_work);
  set(ON_SYNC_REGION_WAIT, (ompt_function_t)on_wait);
  set(ON_MUTEX_ACQUIRE, (ompt_function_t)on_mutex_acquire);
  set(ON_MUTEX_ACQUIRED, (ompt_function_t)on_mutex_acquired);
  set(ON_TASK_CREATE, (ompt_function_t)on_task_create);
  set(ON_TASK_SCHEDULE, (ompt_function_t)on_task_schedule);
  tau_watch_offload(set);
  return 1;
}

static void finalize(ompt_data_t *tool_data) { (void)tool_data; }

TAU_EXPORT ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime);
ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime) {
  (void)version;
  static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
  if (!tau_attach()) return NULL;
  tau_fact("openmp", runtime);
  tau_note_libgomp();
  return &tool;
}

const struct tau_feature tau_feature_openmp = {0};
