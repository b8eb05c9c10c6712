/* What automatic source instrumentation calls. taucmd/builder/source writes the calls, each with
 * its label as a literal. */
#include "api/api.h"
#include "core/label.h"
#include "core/loose.h"
#include "core/modules.h"
#include "core/timer.h"

TAU_EXPORT char Tau_enter_scope(const char *label, void *guard, void *frame, void *call_site);
TAU_EXPORT void Tau_leave_scope(char *guard);
TAU_EXPORT int Tau_landed(int value, char *guard);
TAU_EXPORT const char *Tau_next_label(const char *label);
TAU_EXPORT void tau_enter_routine_(const char *label);
TAU_EXPORT void tau_leave_routine_(const char *label);
TAU_EXPORT void tau_enter_loop_(const char *label);
TAU_EXPORT void tau_leave_loop_(const char *label);
TAU_EXPORT void tau_enter_dynamic_routine_(const char *label);
TAU_EXPORT void tau_leave_dynamic_routine_(const char *label);
TAU_EXPORT void tau_enter_dynamic_lines_(const char *label);
TAU_EXPORT void tau_leave_dynamic_lines_(const char *label);

/* NULL if the timer is not to be opened. */
static struct tau_node *node_for(struct tau_thread *thread, const char *label, void *code,
                                 void *site) {
  struct tau_node *parent = tau_paused ? NULL : tau_parent_at(thread, (uintptr_t)site);
  if (!parent) return NULL;
  struct tau_node *node = tau_find(&thread->timers, parent, (uintptr_t)label);
  if (TAU_UNLIKELY(!node)) {
    node = tau_child(&thread->timers, parent, TAU_NAMED, (uintptr_t)label);
    /* The label goes when its library is unloaded, so the node must go with it. */
    const struct tau_module *module = node && !node->module ? tau_module_at((uintptr_t)code) : NULL;
    if (module) node->module = node->totals->module = module->id;
  }
  return node && !(node->totals->flags & TAU_THROTTLED) ? node : NULL;
}

/* In C and C++, a variable's cleanup stops the timer, which only longjmp can skip. Timers that are
 * open at the same place on the stack are those of the function, if it was called from the same
 * site: its loops, and its callers if it is inlined. */
static bool was_jumped_out_of(const struct tau_frame *frame, uintptr_t sp, void *guard,
                              void *site) {
  return frame->sp == sp && frame->node->kind == TAU_NAMED &&
         (frame->call_site != (uintptr_t)site || frame->anchor == (uintptr_t)guard);
}

char Tau_enter_scope(const char *label, void *guard, void *frame, void *call_site) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return 0;
  uintptr_t sp = (uintptr_t)frame + sizeof(void *);
  if (thread->top->sp < sp - 1) tau_close_deeper(thread, sp - 1);
  while (was_jumped_out_of(thread->top, sp, guard, call_site))
    tau_close_through(thread, thread->top);
  struct tau_node *node = node_for(thread, label, __builtin_return_address(0),
                                   thread->top->sp == sp ? NULL : call_site);
  bool opened = node && tau_open_timer(thread, node, sp);
  if (opened) {
    thread->top->call_site = (uintptr_t)call_site;
    thread->top->anchor = (uintptr_t)guard;
  }
  tau_release(thread);
  return opened;
}

static void close_from(struct tau_thread *thread, const struct tau_frame *frame) {
  if (frame < thread->top) tau_close_through(thread, frame + 1);
  tau_close_timer(thread);
}

static struct tau_frame *find_scope(struct tau_thread *thread, const char *guard) {
  for (struct tau_frame *frame = thread->top; frame > thread->frames; frame--)
    if (frame->anchor == (uintptr_t)guard && frame->node->kind == TAU_NAMED) return frame;
  return NULL;
}

void Tau_leave_scope(char *guard) {
  struct tau_thread *thread = *guard ? TAU_CLAIM_SELF() : NULL;
  if (!thread) return;
  const struct tau_frame *frame = find_scope(thread, guard);
  if (frame) close_from(thread, frame);
  tau_release(thread);
}

/* Passes on what setjmp returned. */
int Tau_landed(int value, char *guard) {
  struct tau_thread *thread = value && *guard ? TAU_CLAIM_SELF() : NULL;
  if (!thread) return value;
  const struct tau_frame *frame = find_scope(thread, guard);
  if (frame && frame < thread->top) tau_close_through(thread, frame + 1);
  tau_release(thread);
  return value;
}

/* For a timer that a selection file makes dynamic. */
const char *Tau_next_label(const char *label) { return tau_numbered_label(label); }

/* Fortran cannot tell where its frame is, so its timers are loose. */
enum { LOOP = 1 };

/* flang passes a copy of the literal on the stack, and its address does not tell labels apart. */
static const char *lasting(const struct tau_thread *thread, const char *label) {
  return tau_on_stack(thread, (uintptr_t)label) ? tau_label_like(label) : label;
}

static void enter(const char *label, uintptr_t anchor, uintptr_t sp, void *code) {
  struct tau_thread *thread = tau_claim_self(sp);
  if (!thread) return;
  label = lasting(thread, label);
  if (thread->top->sp < sp - 1) tau_close_deeper(thread, sp - 1);
  if (tau_open_loose(thread, node_for(thread, label, code, NULL), anchor))
    thread->top->limit = sp + sizeof(void *);
  tau_release(thread);
}

void tau_enter_routine_(const char *label) {
  enter(label, 0, TAU_OWN_SP(), __builtin_return_address(0));
}

void tau_leave_routine_(const char *label) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  label = lasting(thread, label);
  const struct tau_frame *frame = thread->top;
  if (frame->node->key != (uintptr_t)label) {
    const struct tau_node *totals = tau_find(&thread->timers, NULL, (uintptr_t)label);
    frame = totals && !(totals->flags & TAU_THROTTLED) ? tau_find_loose(thread, label) : NULL;
  }
  if (frame) close_from(thread, frame);
  tau_release(thread);
}

static bool ends_with_loop(const struct tau_frame *frame) {
  return frame->anchor == LOOP || frame->anchor == TAU_OF_PARAMETER;
}

/* A loop can be left by GOTO or EXIT, past its stop. Its timer then ends with what encloses it, or
 * when it starts again. */
void tau_leave_loop_(const char *label) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  label = lasting(thread, label);
  const struct tau_frame *frame = thread->top;
  while (ends_with_loop(frame) && frame->node->key != (uintptr_t)label) frame--;
  if (frame->node->key == (uintptr_t)label) close_from(thread, frame);
  tau_release(thread);
}

void tau_enter_loop_(const char *label) {
  tau_leave_loop_(label);
  enter(label, LOOP, TAU_OWN_SP(), __builtin_return_address(0));
}

static bool is_dynamic(const struct tau_frame *frame, const char *label) {
  const char *own = frame->node->kind == TAU_NAMED ? (const char *)frame->node->key : NULL;
  return own && tau_is_numbered_from(own, label);
}

void tau_enter_dynamic_routine_(const char *label) {
  enter(tau_numbered_label(label), 0, TAU_OWN_SP(), __builtin_return_address(0));
}

void tau_leave_dynamic_routine_(const char *label) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  const struct tau_frame *frame = thread->top;
  while (frame > thread->frames && !is_dynamic(frame, label)) frame--;
  if (frame > thread->frames) close_from(thread, frame);
  tau_release(thread);
}

/* Lines can be left as a loop can. */
void tau_leave_dynamic_lines_(const char *label) {
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  const struct tau_frame *frame = thread->top;
  while (ends_with_loop(frame) && !is_dynamic(frame, label)) frame--;
  if (is_dynamic(frame, label)) close_from(thread, frame);
  tau_release(thread);
}

void tau_enter_dynamic_lines_(const char *label) {
  tau_leave_dynamic_lines_(label);
  enter(tau_numbered_label(label), LOOP, TAU_OWN_SP(), __builtin_return_address(0));
}
