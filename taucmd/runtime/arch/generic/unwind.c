/* Unwinding through libgcc. Before glibc 2.35 it takes the dynamic loader's lock. */
#include "core/unwind.h"

#include <ucontext.h>
#include <unwind.h>

struct tau_unwinder {
  struct tau_stack stack;
  uintptr_t first_pc, limit;
  size_t depth;
  uintptr_t sp, frame_pointer; /* of the last frame that was visited */
};

const size_t tau_unwinder_size = sizeof(struct tau_unwinder);

#if defined(__x86_64__)
#define CONTEXT_PC(context) (context).gregs[REG_RIP]
#define CONTEXT_SP(context) (context).gregs[REG_RSP]
#define RETURN_SLOT(sp, frame_pointer) ((sp) - 8)
#define FRAME_POINTER(context) 0
#elif defined(__aarch64__)
#define CONTEXT_PC(context) (context).pc
#define CONTEXT_SP(context) (context).sp
#define RETURN_SLOT(sp, frame_pointer) ((frame_pointer) + 8)
#define FRAME_POINTER(context) _Unwind_GetGR(context, 29)
#elif defined(__powerpc64__)
#define CONTEXT_PC(context) (context).gp_regs[32]
#define CONTEXT_SP(context) (context).gp_regs[1]
#define RETURN_SLOT(sp, frame_pointer) ((sp) + 16)
#define FRAME_POINTER(context) 0
#else
#error "taucmd does not know this processor's signal context"
#endif

/* Where the last frame keeps its return address. libgcc does not say, so the usual place is tried.
 */
__attribute__((no_sanitize("address"))) static uintptr_t
return_slot(const struct tau_unwinder *walk, uintptr_t callers_sp, uintptr_t return_address) {
  uintptr_t slot = RETURN_SLOT(callers_sp, walk->frame_pointer);
  bool is_in_frame = slot >= walk->sp && slot <= callers_sp + 16 && slot % 8 == 0;
  return is_in_frame && *(const uintptr_t *)slot == return_address ? slot : 0;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *state) {
  struct tau_unwinder *walk = state;
  struct tau_stack *stack = &walk->stack;
  int interrupted;
  uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);
  if (!stack->count && pc != walk->first_pc) return _URC_NO_REASON; /* still our own frames */
  /* Here the CFA is that of the frame below: the stack pointer of the frame being visited. */
  uintptr_t sp = _Unwind_GetCFA(context);
  stack->complete = !pc || (stack->count && sp > walk->limit);
  if (stack->complete || stack->count == walk->depth) return _URC_END_OF_STACK;
  if (stack->count) stack->slots[stack->count - 1] = interrupted ? 0 : return_slot(walk, sp, pc);
  walk->sp = sp;
  walk->frame_pointer = FRAME_POINTER(context);
  stack->pcs[stack->count++] = interrupted ? pc : pc - 1;
  return _URC_NO_REASON;
}

static const struct tau_stack *walk_from(struct tau_unwinder *walk, uintptr_t pc, uintptr_t limit,
                                         size_t depth) {
  walk->first_pc = pc;
  walk->limit = limit;
  walk->depth = depth;
  walk->stack.count = 0;
  walk->stack.complete = false;
  _Unwind_Backtrace(visit, walk);
  if (!walk->stack.count) walk->stack.pcs[walk->stack.count++] = pc;
  return &walk->stack;
}

static _Unwind_Reason_Code ignore(struct _Unwind_Context *context, void *state) {
  (void)context, (void)state;
  return _URC_NO_REASON;
}

/* libgcc sets itself up on first use, which must not be in a signal handler. */
void tau_unwind_start(void) { _Unwind_Backtrace(ignore, NULL); }

const struct tau_stack *tau_unwind_signal(struct tau_thread *thread, void *ucontext,
                                          uintptr_t limit, size_t depth) {
  uintptr_t pc = (uintptr_t)CONTEXT_PC(((ucontext_t *)ucontext)->uc_mcontext);
  return walk_from(thread->unwinder, pc, limit, depth);
}

const struct tau_stack *tau_unwind_caller(struct tau_thread *thread, void *frame, uintptr_t limit,
                                          size_t depth) {
  return walk_from(thread->unwinder, ((uintptr_t *)frame)[1], limit, depth);
}

uintptr_t tau_context_sp(const void *ucontext) {
  return (uintptr_t)CONTEXT_SP(((const ucontext_t *)ucontext)->uc_mcontext);
}

bool tau_context_follows_syscall(const void *ucontext) {
  (void)ucontext;
  return false;
}
