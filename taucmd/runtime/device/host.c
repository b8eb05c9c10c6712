/* The threads that start a device's work: their calls, and where they have lately been. That a
 * device idled is known only afterwards, so their samples and absences are kept for a while. */
#include "core/library.h"
#include "core/loose.h"
#include "core/timer.h"
#include "device/device.h"
#include "device/idle.h"

#define MAX_HOSTS 64
#define MAX_STAYS ((size_t)1 << 16)
/* An absence is noted when it is over, together with at most one more and a sample. */
#define NOTED_TOGETHER 3

struct stay {
  const struct tau_node *node;
  uint64_t noted;
  uint64_t from, to;
  bool is_sample; /* It was there at `to`, which stands for all the time since `from`. */
};

struct host {
  const struct tau_node *root;
  const struct host *_Atomic principal; /* the one that it works for, if any */
  atomic_size_t count;
  struct stay stays[MAX_STAYS]; /* a ring, which only its own thread writes */
};

static struct host *_Atomic hosts[MAX_HOSTS];
static atomic_size_t host_count;
static TAU_TLS struct host *own;

atomic_bool tau_gpu_is_watched;

void tau_forget_hosts(void) {
  host_count = 0;
  own = NULL;
}

void tau_become_host(void) {
  const struct tau_thread *thread = tau_self;
  struct host *host = thread && !own && host_count < MAX_HOSTS ? tau_map(sizeof *host) : NULL;
  if (!host) return;
  host->root = thread->frames->node;
  size_t index = host_count++;
  if (index < MAX_HOSTS) hosts[index] = host;
  TAU_IN_ORDER();
  own = host;
}

static void add_stay(struct stay stay) {
  own->stays[own->count % MAX_STAYS] = stay;
  own->count++;
}

void tau_host_sampled(struct tau_thread *thread, struct tau_node *node, uint64_t weight) {
  (void)thread;
  uint64_t now = own ? tau_now() : 0;
  if (own) add_stay((struct stay){node, now, now - weight, now, true});
}

void tau_host_was_absent(struct tau_thread *thread, const struct tau_node *node, uint64_t from,
                         uint64_t to) {
  (void)thread;
  if (node->kind == TAU_OFF_CPU) node = node->parent;
  if (own) add_stay((struct stay){node, tau_now(), from, to, false});
}

static const struct host *host_of(const struct tau_node *call) {
  while (call->parent) call = call->parent;
  for (size_t i = 0; i < host_count && i < MAX_HOSTS; i++)
    if (hosts[i] && hosts[i]->root == call) return hosts[i];
  return NULL;
}

void tau_work_for_host(const struct tau_node *node) {
  tau_become_host();
  if (own) own->principal = host_of(node);
}

static size_t first_noted_since(const struct host *host, size_t count, uint64_t ticks) {
  /* The oldest may be written over while this reads them. */
  size_t kept = MAX_STAYS - MAX_STAYS / 16, low = count > kept ? count - kept : 0, high = count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (host->stays[middle % MAX_STAYS].noted < ticks)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static uint64_t ticks_within(const struct stay *stay, uint64_t from, uint64_t to) {
  if (stay->is_sample) return stay->to >= from && stay->to < to ? stay->to - stay->from : 0;
  if (stay->from > from) from = stay->from;
  if (stay->to < to) to = stay->to;
  return to > from ? to - from : 0;
}

void tau_blame_host(struct tau_thread *lane, const struct tau_node *call, uint64_t from,
                    uint64_t to) {
  const struct host *host = call ? host_of(call) : NULL;
  if (!host) return;
  if (host->principal) host = host->principal;
  size_t count = host->count, later = 0;
  for (size_t i = first_noted_since(host, count, from); i < count && later < NOTED_TOGETHER; i++) {
    const struct stay *stay = &host->stays[i % MAX_STAYS];
    uint64_t ticks = ticks_within(stay, from, to);
    struct tau_node *node = ticks ? tau_copy_path(&lane->timers, stay->node) : NULL;
    if (node) tau_add_seconds(lane, node, TAU_EVENT_OF(TAU_EVENT_DEVICE_KEPT_WAITING), ticks);
    if (stay->noted >= to) later++;
  }
}

const struct tau_node *tau_current_call(uint64_t *start_ticks) {
  const struct tau_thread *thread = tau_self;
  *start_ticks = thread ? thread->top->start : 0;
  if (!thread) return NULL;
  tau_become_host();
  return thread->top->node;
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

void tau_end_call(const char *label) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  const struct tau_frame *frame = tau_find_loose(thread, label);
  if (frame == thread->top)
    tau_close_wait(thread);
  else if (frame)
    tau_close_only(thread, frame);
  tau_release(thread);
}
