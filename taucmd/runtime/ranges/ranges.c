#include "ranges/ranges.h"

#include <errno.h>

#include "core/events.h"
#include "core/feature.h"
#include "core/floats.h"
#include "core/label.h"
#include "core/library.h"
#include "core/loose.h"
#include "core/settings.h"
#include "core/store.h"
#include "core/timer.h"
#include "core/unwind.h"

#define MAX_OPEN 64
#define MAX_DEPTH (TAU_MAX_DEPTH * 3 / 4) /* in the tree; the rest is for the samples inside */
#define NUMBER_BIT (UINT64_C(1) << 62)    /* No address has it. */

struct range {
  const char *label;
  const void *owner;
  const struct tau_node *node; /* NULL if it has no timer */
  void *frame;
};

/* A thread's open ranges, latest last. They change only while the thread is claimed. */
static TAU_TLS struct open_ranges {
  unsigned count;
  unsigned stops_seen;
  uint64_t excess; /* ranges that found no room here */
  struct range ranges[MAX_OPEN];
} *own;

/* The numbers of the latest ranges that were stopped by a thread that had not started them. */
static _Atomic uint64_t stopped_elsewhere[1024];
static atomic_uint stops_elsewhere;

static bool is_on;

static _Atomic uint64_t *stop_of(uint64_t number) {
  return &stopped_elsewhere[number % TAU_LENGTH(stopped_elsewhere)];
}

/* features/ranges.py has a sentence for each. */
enum fault { NOT_ENDED, NOT_BEGUN, TOO_DEEP, CUT_SHORT, ELSEWHERE, FAULTS };
static atomic_bool is_noted[FAULTS];

__attribute__((noinline)) static void note(enum fault fault, const char *label) {
  static const char *const keys[] = {"range not ended", "range not begun", "range too deep",
                                     "range cut short", "range ended elsewhere"};
  if (is_noted[fault] || atomic_exchange(&is_noted[fault], true)) return;
  char name[200];
  int saved_errno = errno;
  tau_label_name(label, name, sizeof name);
  tau_fact(keys[fault], name);
  errno = saved_errno;
}

TAU_INLINE void close_timer(struct tau_thread *thread, const struct range *range) {
  const struct tau_frame *timer;
  if (thread->top->node == range->node)
    tau_pop(thread, tau_advance(thread));
  else if ((timer = tau_find_loose(thread, range->label)))
    tau_close_only(thread, timer);
  else
    note(CUT_SHORT, range->label);
}

TAU_INLINE void finish_range(struct tau_thread *thread, struct range *range) {
  if (range->node) close_timer(thread, range);
  for (own->count--; range < own->ranges + own->count; range++) range[0] = range[1];
}

static void close_those_stopped(struct tau_thread *thread) {
  if (!own || own->stops_seen == stops_elsewhere) return;
  own->stops_seen = stops_elsewhere;
  for (unsigned i = own->count; i-- > 0;) {
    uint64_t number = (uintptr_t)own->ranges[i].owner;
    if (*stop_of(number) != number) continue;
    *stop_of(number) = 0; /* The number may be used again. */
    note(ELSEWHERE, own->ranges[i].label);
    finish_range(thread, &own->ranges[i]);
  }
}

static bool is_frame(const struct tau_node *node) {
  return node->kind == TAU_FRAME || node->kind == TAU_SCRIPT;
}

static bool have_same_callers(const struct tau_node *a, const struct tau_node *b) {
  if (!is_frame(a->parent)) return false;
  do a = a->parent, b = b->parent;
  while (is_frame(a) && a->key == b->key);
  return !is_frame(a) && !is_frame(b);
}

/* A range that is opened again by the very same calls has missed its end, as after an early return.
 * It ends here with those inside it, or every pass of the loop would nest deeper. */
TAU_INLINE bool closes_forgotten(struct tau_thread *thread, const struct range *fresh) {
  for (unsigned i = 0; i < own->count; i++) {
    const struct range *old = &own->ranges[i];
    if (old->label != fresh->label || old->frame != fresh->frame || old->owner != fresh->owner ||
        !old->node || !fresh->node || !have_same_callers(old->node, fresh->node))
      continue;
    note(NOT_ENDED, old->label);
    for (unsigned inner = own->count; inner-- > i;)
      if (own->ranges[inner].owner == fresh->owner) finish_range(thread, &own->ranges[inner]);
    return true;
  }
  return false;
}

/* NULL inside a timed library: what MPI does is MPI's time. */
TAU_INLINE struct tau_node *node_for(struct tau_thread *thread, const char *label, void *frame) {
  if (thread->top->node->kind == TAU_LIBRARY) return NULL;
  uintptr_t site = (uintptr_t)label + (uintptr_t)thread->top->under;
  return tau_called_node(thread, TAU_NAMED, label, frame, site);
}

TAU_INLINE bool open_timer(struct tau_thread *thread, struct tau_node *node) {
  /* An interpreter takes the anchor for the number of its frames that samples leave out. */
  bool inherits = tau_interpreter_frames && tau_is_loose(thread->top);
  uintptr_t anchor = inherits && thread->top->anchor <= UINT16_MAX ? thread->top->anchor : 0;
  if (!tau_open_loose(thread, node, anchor)) return false;
  if (own->count < MAX_OPEN && node->depth <= MAX_DEPTH) return true;
  note(TOO_DEEP, (const char *)node->key);
  tau_pop(thread, thread->record->last_ticks);
  return false;
}

static bool has_room_for_ranges(void) {
  int saved_errno = errno;
  own = tau_map(sizeof *own);
  errno = saved_errno;
  return own;
}

/* Timed functions that the program has left by now are closed. `sp` is that of a hook. */
TAU_INLINE struct tau_thread *claim(uintptr_t sp) {
  struct tau_thread *thread = tau_claim_self(sp);
  if (!thread) return NULL;
  if (TAU_UNLIKELY(!is_on || (!own && !has_room_for_ranges()))) {
    tau_release(thread);
    return NULL;
  }
  if (TAU_UNLIKELY(thread->top->sp < sp)) tau_close_deeper(thread, sp);
  if (TAU_UNLIKELY(own->stops_seen != stops_elsewhere)) close_those_stopped(thread);
  return thread;
}

void tau_range_begin(const char *label, const void *owner, void *frame) {
  struct tau_thread *thread = claim((uintptr_t)frame + sizeof(void *));
  if (!thread) return;
  struct tau_node *node = node_for(thread, label, frame);
  struct range range = {label, owner, node, frame};
  if (TAU_UNLIKELY(closes_forgotten(thread, &range))) node = node_for(thread, label, frame);
  range.node = open_timer(thread, node) ? node : NULL;
  if (own->count < MAX_OPEN)
    own->ranges[own->count++] = range;
  else
    own->excess++;
  tau_release(thread);
}

TAU_INLINE bool is_meant(const struct range *range, const void *owner, const char *label) {
  return range->owner == owner && (!label || range->label == label);
}

/* Returns false if the thread has no such range. */
TAU_INLINE bool end(const void *owner, const char *label, uintptr_t sp) {
  struct tau_thread *thread = claim(sp);
  if (!thread) return true;
  unsigned after = own->count;
  while (after && !is_meant(&own->ranges[after - 1], owner, label)) after--;
  bool is_known = after || own->excess;
  bool is_certain = after && (label || (uintptr_t)owner & NUMBER_BIT);
  if (TAU_UNLIKELY(own->excess) && !is_certain)
    own->excess--;
  else if (after)
    finish_range(thread, &own->ranges[after - 1]);
  tau_release(thread);
  return is_known;
}

void tau_range_end(const void *owner, const char *label) {
  if (!end(owner, label, TAU_OWN_SP())) note(NOT_BEGUN, "");
}

void tau_range_start(const char *label, uint64_t number, void *frame) {
  number |= NUMBER_BIT;
  tau_range_begin(label, (const void *)(uintptr_t)number, frame);
}

void tau_range_stop(uint64_t number) {
  number |= NUMBER_BIT;
  if (end((const void *)(uintptr_t)number, NULL, TAU_OWN_SP())) return;
  *stop_of(number) = number;
  stops_elsewhere++;
}

bool tau_follows_ranges(void) { return tau_attach() && is_on; }

void tau_range_value(const char *name, uint64_t value) {
  struct tau_thread *thread = tau_attach();
  if (!thread || !is_on) return;
  TAU_KEEP_FLOAT_STATE();
  tau_record_event(thread, tau_range_label(name, ""), (double)value);
}

static void start_process(void) {
  is_on = tau_setting_is_on("TAU_RANGES", true);
  for (int fault = 0; fault < FAULTS; fault++) is_noted[fault] = false;
}

/* The child of a fork leaves the ranges that it inherited to its parent to end. */
static void start_thread(struct tau_thread *thread) {
  (void)thread;
  for (unsigned i = 0; own && i < own->count; i++) own->ranges[i].frame = NULL;
}

static void stop_thread(struct tau_thread *thread) {
  close_those_stopped(thread);
  const struct range *last = own && own->count ? &own->ranges[own->count - 1] : NULL;
  if (last && last->frame) note(NOT_ENDED, last->label);
}

static void free_thread(struct tau_thread *thread) {
  (void)thread;
  if (own) tau_unmap(own, sizeof *own);
  own = NULL;
}

const struct tau_feature tau_feature_ranges = {
    .process_start = start_process,
    .thread_start = start_thread,
    .thread_stop = stop_thread,
    .thread_free = free_thread,
    .catch_up = close_those_stopped,
    .offer = tau_offer_range_tool,
};
