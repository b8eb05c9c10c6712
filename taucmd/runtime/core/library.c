#include "core/library.h"

#include <errno.h>

#include "core/modules.h"
#include "core/timer.h"
#include "core/unwind.h"

tau_interpreter *_Atomic tau_interpreter_frames;

/* A frame record is the caller's frame pointer, then the return address. */
static uintptr_t return_slot(void *frame) { return (uintptr_t)frame + sizeof(void *); }

static bool still_holds(const struct tau_known_path *path) {
  for (unsigned i = 0; i < path->count; i++)
    if (*path->returns[i].slot != path->returns[i].value) return false;
  return path->generation == tau_module_generation;
}

/* A path can be checked again only if the place of each return address on it is known, and will
 * stay readable: a coroutine's stack may be freed. */
static bool can_be_checked(const struct tau_thread *thread, const struct tau_stack *stack) {
  if (stack->count > TAU_PATH_SLOTS || tau_interpreter_frames) return false;
  for (size_t i = 0; i + 1 < stack->count; i++)
    if (!tau_on_stack(thread, stack->slots[i])) return false;
  return true;
}

static void remember(struct tau_known_path *path, const struct tau_stack *stack) {
  path->generation = tau_module_generation;
  for (path->count = 0; path->count + 1 < stack->count; path->count++) {
    const uintptr_t *slot = (const uintptr_t *)stack->slots[path->count];
    path->returns[path->count].slot = slot;
    path->returns[path->count].value = *slot;
  }
}

__attribute__((noinline)) static struct tau_node *learn_path(struct tau_thread *thread,
                                                             struct tau_known_path *path,
                                                             enum tau_node_kind kind,
                                                             const char *name, void *frame) {
  uintptr_t sp = return_slot(frame), return_address = *(uintptr_t *)sp;
  struct tau_node *parent = thread->top->under;
  int saved_errno = errno;
  const struct tau_stack *stack =
      tau_unwind_caller(thread, frame, tau_unwind_limit(thread, thread->top), TAU_MAX_DEPTH);
  struct tau_node *caller =
      tau_add_path(&(struct tau_path){&thread->timers, thread->top, parent, stack, NULL});
  path->node = kind ? tau_child(&thread->timers, caller, kind, (uintptr_t)name) : caller;
  path->name = can_be_checked(thread, stack) ? name : NULL;
  path->sp = sp;
  path->return_address = return_address;
  path->parent = parent;
  if (path->name) remember(path, stack);
  errno = saved_errno;
  return path->node;
}

TAU_INLINE struct tau_node *find_node(struct tau_thread *thread, enum tau_node_kind kind,
                                      const char *name, void *frame, uintptr_t site) {
  uintptr_t sp = return_slot(frame), return_address = *(uintptr_t *)sp;
  struct tau_known_path *set =
      thread->paths->sets[tau_hash(return_address + site, sp, 64 - TAU_PATH_SET_BITS)];
  for (struct tau_known_path *path = set; path < set + TAU_PATH_WAYS; path++)
    if (path->name == name && path->sp == sp && path->return_address == return_address &&
        path->parent == thread->top->under && still_holds(path))
      return path->node;
  return learn_path(thread, &set[thread->paths->misses++ % TAU_PATH_WAYS], kind, name, frame);
}

struct tau_node *tau_called_node(struct tau_thread *thread, enum tau_node_kind kind,
                                 const char *label, void *frame, uintptr_t site) {
  return find_node(thread, kind, label, frame, site);
}

TAU_INLINE bool open_untimed(struct tau_thread *thread, struct tau_node *node, uintptr_t sp) {
  /* A trace and counters need every call's start and end. */
  if (!thread->samples_brief_calls || thread->trace.at || !thread->long_ticks ||
      !tau_should_throttle(node->totals) || thread->top == thread->last_frame)
    return false;
  tau_push_frame(thread, node, sp, thread->record->last_ticks);
  return true;
}

TAU_INLINE struct tau_thread *begin(const char *name, void *frame, bool brief) {
  struct tau_thread *thread = tau_self ? tau_self : tau_attach();
  uintptr_t sp = return_slot(frame);
  if (!thread || !tau_claim(thread, sp)) return NULL;
  if (TAU_UNLIKELY(thread->top->sp <= sp)) tau_close_deeper(thread, sp + 1);
  struct tau_node *node = thread->top->node->kind == TAU_LIBRARY
                              ? NULL
                              : find_node(thread, TAU_LIBRARY, name, frame, 0);
  bool opened =
      node && ((brief && open_untimed(thread, node, sp)) || tau_open_timer(thread, node, sp));
  tau_release(thread);
  return opened ? thread : NULL;
}

struct tau_thread *tau_library_begin(const char *name, void *frame) {
  return begin(name, frame, false);
}

struct tau_thread *tau_brief_begin(const char *name, void *frame) {
  return begin(name, frame, true);
}

void tau_library_end(struct tau_thread *thread, void *frame) {
  uintptr_t sp = return_slot(frame);
  thread = tau_self == thread ? thread : tau_self; /* The call may have forked. */
  if (!thread || !tau_claim(thread, sp)) return;
  if (TAU_UNLIKELY(thread->top->sp != sp)) tau_close_deeper(thread, sp);
  if (thread->top->sp == sp && tau_in_untimed_call(thread))
    thread->top--;
  else if (thread->top->sp == sp) /* Never throttled: the next call may wait for minutes. */
    tau_close_wait(thread);
  tau_release(thread);
}
