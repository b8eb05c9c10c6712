#include "teams/team.h"

#include "core/feature.h"
#include "core/label.h"
#include "core/library.h"
#include "core/loose.h"
#include "core/settings.h"
#include "core/timer.h"

/* data/places.py knows these. A region hangs below a frame in its body, or at its call. */
static const char region_of_body[] = TAU_LABEL("of body", "OpenMP team");
static const char region_at_call[] = TAU_LABEL("at call", "OpenMP team");
static const char barrier[] = TAU_LABEL("OpenMP barrier", "OpenMP wait");
static const char starting[] = TAU_LABEL("OpenMP runtime", "OpenMP runtime");
static const char idle[] = TAU_LABEL("OpenMP idle", "OpenMP wait");

bool tau_follows_teams;
TAU_TLS bool tau_team_is_starting;

static bool is_timer(const struct tau_frame *frame, const char *label) {
  return frame->node->key == (uintptr_t)label;
}

/* Notes how long the innermost timer ran, if it is a wait. */
static void note_wait(struct tau_thread *thread) {
  if (is_timer(thread->top, barrier) || is_timer(thread->top, idle))
    tau_note_wait(thread, thread->record->last_ticks - thread->top->start);
}

static bool is_in_team(const struct tau_thread *thread) {
  for (const struct tau_frame *frame = thread->top; frame > thread->frames; frame--)
    if (is_timer(frame, region_of_body) || is_timer(frame, region_at_call)) return true;
  return false;
}

void tau_team_open(struct tau_team *team, const void *body, const void *site, void *frame,
                   uintptr_t limit) {
  team->node = NULL;
  if (team->size == 1 && !(tau_self && is_in_team(tau_self))) return;
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  tau_close_deeper(thread, (uintptr_t)frame + 2 * sizeof(void *));
  struct tau_node *node;
  if (body) {
    node = tau_called_node(thread, TAU_FRAME, body, frame, (uintptr_t)body);
    node = tau_child(&thread->timers, node, TAU_NAMED, (uintptr_t)region_of_body);
  } else {
    node = tau_called_node(thread, TAU_NAMED, region_at_call, frame, (uintptr_t)site);
  }
  if (tau_open_loose(thread, node, (uintptr_t)team)) {
    if (tau_on_stack(thread, limit)) thread->top->limit = limit;
    team->node = node;
    if (team->size > 1 && (node = tau_child(&thread->timers, node, TAU_NAMED, (uintptr_t)starting)))
      tau_push_loose(thread, node, thread->record->last_ticks);
  }
  tau_release(thread);
}

void tau_team_started(void) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  if (is_timer(thread->top, starting)) tau_close_wait(thread);
  tau_release(thread);
}

/* Workers do not hear that a region has ended, so they are told here when it did. */
void tau_team_close(struct tau_team *team) {
  struct tau_thread *thread = team->node ? TAU_CLAIM_SELF() : NULL;
  if (!thread) return;
  uint64_t now = tau_advance(thread);
  note_wait(thread);
  const struct tau_frame *region = tau_find_anchor(thread, team);
  while (region && thread->top >= region) tau_pop(thread, now);
  for (unsigned i = 1; i < team->size; i++) {
    struct tau_thread_record *worker =
        atomic_load_explicit(&team->workers[i], memory_order_acquire);
    if (worker) atomic_store_explicit(&worker->released_ticks, now, memory_order_relaxed);
  }
  tau_release(thread);
}

/* Ends a worker's region at the time that it really ended, and has it idle from then on. */
static void catch_up(struct tau_thread *thread) {
  struct tau_thread_record *record = thread->record;
  uint64_t released = record->released_ticks;
  if (released <= record->last_ticks) return;
  /* Time off the CPU is looked for once, and goes to the longer of the two waits. */
  uint64_t now = tau_now();
  if (released - record->last_ticks > now - released && tau_gap_is_long(thread, now))
    tau_after_long_gap(thread, now);
  else
    thread->brief_waits += released - record->last_ticks;
  tau_charge(thread, released);
  while (thread->top > thread->frames) tau_pop(thread, released);
  struct tau_node *node = tau_child(&thread->timers, record->root, TAU_NAMED, (uintptr_t)idle);
  if (node) tau_push_loose(thread, node, released);
}

void tau_team_join(struct tau_team *team, unsigned number) {
  struct tau_thread *thread = team->node && number < team->size ? TAU_CLAIM_SELF() : NULL;
  if (!thread) return;
  catch_up(thread);
  uint64_t now = tau_advance(thread);
  note_wait(thread);
  while (thread->top > thread->frames) tau_pop(thread, now);
  struct tau_node *node = tau_copy_path(&thread->timers, team->node);
  if (node && tau_push_loose(thread, node, now))
    atomic_store_explicit(&team->workers[number], thread->record, memory_order_release);
  tau_release(thread);
}

bool tau_barrier_begin(void *frame, uintptr_t limit, const void *owner) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return false;
  tau_close_deeper(thread, TAU_OWN_SP() + 1);
  bool opened = false;
  if (!is_timer(thread->top, barrier) && !is_timer(thread->top, starting) && is_in_team(thread)) {
    struct tau_node *node =
        frame ? tau_called_node(thread, TAU_NAMED, barrier, frame, 0)
              : tau_child(&thread->timers, thread->top->under, TAU_NAMED, (uintptr_t)barrier);
    opened = tau_open_loose(thread, node, (uintptr_t)owner);
    if (opened && limit) thread->top->limit = limit;
  }
  tau_release(thread);
  return opened;
}

void tau_barrier_end(const void *owner) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  catch_up(thread);
  tau_close_deeper(thread, TAU_OWN_SP() + 1);
  if (is_timer(thread->top, barrier) && thread->top->anchor == (uintptr_t)owner)
    tau_close_wait(thread);
  tau_release(thread);
}

static void start_process(void) { tau_follows_teams = tau_setting_is_on("TAU_SAMPLING", false); }

const struct tau_feature tau_feature_teams = {.process_start = start_process, .catch_up = catch_up};
