/* Unwinding by .eh_frame rules. It takes no lock of the program's and reads only what is known to
 * be a readable stack, so it cannot deadlock or fault whatever it interrupted. */
#include "core/unwind.h"

#include <string.h>
#include <ucontext.h>

#include "cfi.h"

#define RULE_CACHE_BITS 10
#define RED_ZONE 128
#define PAGE 4096
#define LARGEST_FRAME_ABROAD (1 << 20)
#define OVERFLOW (1 << 20) /* how far below its stack a thread can be when it crashes */

struct tau_unwinder {
  struct tau_stack stack;
  unsigned generation;
  struct cached_rule {
    uintptr_t pc;
    struct tau_rule rule;
  } rules[1 << RULE_CACHE_BITS];
};

const size_t tau_unwinder_size = sizeof(struct tau_unwinder);

struct cursor {
  uintptr_t pc, sp, rbp;
  const greg_t *registers; /* all of them, in a frame that a signal interrupted */
  uintptr_t low, high;     /* what may be read */
  bool is_abroad;          /* on a coroutine's stack, whose end is not known: `high` grows */
};

void tau_unwind_start(void) {}

static struct tau_rule rule_at(struct tau_unwinder *unwinder, uintptr_t pc) {
  struct cached_rule *cached = &unwinder->rules[tau_hash(pc, 0, 64 - RULE_CACHE_BITS)];
  if (cached->pc != pc) {
    const struct tau_module *module = tau_module_at(pc);
    cached->rule = module ? tau_cfi_rule(module, pc) : (struct tau_rule){0};
    cached->pc = pc;
  }
  return cached->rule;
}

static void explore(struct cursor *cursor, uintptr_t address) {
  if (address - cursor->high > LARGEST_FRAME_ABROAD) return;
  while (cursor->high <= address && tau_is_readable(cursor->high)) cursor->high += PAGE;
}

/* Other frames' red zones are off limits to AddressSanitizer, but not to us. */
__attribute__((no_sanitize("address"))) static bool load(struct cursor *cursor, uintptr_t address,
                                                         uintptr_t *value) {
  if (cursor->is_abroad) explore(cursor, address);
  if (address < cursor->low || address > cursor->high - 8 || address % 8) return false;
  *value = *(const uintptr_t *)address;
  return true;
}

static void set_bounds(struct cursor *cursor, const struct tau_thread *thread) {
  cursor->high = thread->stack_high;
  if (tau_on_stack(thread, cursor->sp)) {
    cursor->low = cursor->sp - RED_ZONE;
  } else if (cursor->sp < thread->stack_low && cursor->sp + OVERFLOW > thread->stack_low &&
             !tau_is_readable(cursor->sp)) {
    cursor->low = thread->stack_low;
  } else {
    cursor->low = cursor->high = cursor->sp / PAGE * PAGE;
    cursor->is_abroad = true;
  }
}

static void enter_context(struct cursor *cursor, const ucontext_t *context) {
  cursor->registers = context->uc_mcontext.gregs;
  cursor->pc = (uintptr_t)cursor->registers[REG_RIP];
  cursor->sp = (uintptr_t)cursor->registers[REG_RSP];
  cursor->rbp = (uintptr_t)cursor->registers[REG_RBP];
}

static bool read_register(const struct cursor *cursor, unsigned number, uintptr_t *value) {
  static const int by_dwarf_number[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                        REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                        REG_R12, REG_R13, REG_R14, REG_R15};
  if (number == TAU_DWARF_RSP || number == TAU_DWARF_RBP)
    *value = number == TAU_DWARF_RSP ? cursor->sp : cursor->rbp;
  else if (cursor->registers && number < TAU_LENGTH(by_dwarf_number))
    *value = (uintptr_t)cursor->registers[by_dwarf_number[number]];
  else
    return false;
  return true;
}

/* Moves to the caller's frame. Returns where the return address was, or 0 if it cannot. */
static uintptr_t step(struct cursor *cursor, struct tau_rule rule) {
  uintptr_t cfa, return_address;
  if (rule.step == TAU_STEP_SIGNAL) {
    const ucontext_t *context = (const ucontext_t *)cursor->sp;
    uintptr_t slot = (uintptr_t)&context->uc_mcontext.gregs[REG_RIP];
    if (!load(cursor, slot, &return_address)) return 0;
    enter_context(cursor, context);
    return slot;
  }
  if (rule.step < TAU_STEP_OFFSET || !read_register(cursor, rule.cfa_register, &cfa)) return 0;
  cfa += (uintptr_t)(intptr_t)rule.cfa_offset;
  if (rule.step == TAU_STEP_INDIRECT && !load(cursor, cfa, &cfa)) return 0;
  if (cfa <= cursor->sp || !load(cursor, cfa - 8, &return_address) || !return_address) return 0;
  uintptr_t base = rule.saved_rbp == TAU_RBP_FROM_CFA ? cfa : cursor->rbp;
  if (rule.saved_rbp) load(cursor, base + (uintptr_t)(intptr_t)rule.rbp_offset, &cursor->rbp);
  cursor->pc = return_address - 1;
  cursor->sp = cfa;
  cursor->registers = NULL;
  return cfa - 8;
}

static const struct tau_stack *walk(struct tau_thread *thread, struct cursor cursor,
                                    uintptr_t limit, size_t depth) {
  struct tau_unwinder *unwinder = thread->unwinder;
  struct tau_stack *stack = &unwinder->stack;
  if (unwinder->generation != tau_module_generation) {
    unwinder->generation = tau_module_generation;
    memset(unwinder->rules, 0, sizeof unwinder->rules);
  }
  set_bounds(&cursor, thread);
  stack->complete = false;
  for (stack->count = 0; stack->count < depth && !stack->complete;) {
    struct tau_rule rule = rule_at(unwinder, cursor.pc);
    stack->pcs[stack->count] = cursor.pc;
    uintptr_t slot = stack->slots[stack->count++] = step(&cursor, rule);
    bool at_limit = slot >= limit && tau_on_stack(thread, slot) == tau_on_stack(thread, limit);
    stack->complete = at_limit || rule.step == TAU_STEP_OUTERMOST;
    if (!slot) break;
  }
  return stack;
}

const struct tau_stack *tau_unwind_signal(struct tau_thread *thread, void *ucontext,
                                          uintptr_t limit, size_t depth) {
  struct cursor cursor = {0};
  enter_context(&cursor, ucontext);
  return walk(thread, cursor, limit, depth);
}

const struct tau_stack *tau_unwind_caller(struct tau_thread *thread, void *frame, uintptr_t limit,
                                          size_t depth) {
  const uintptr_t *record = frame;
  struct cursor cursor = {.rbp = record[0], .pc = record[1] - 1, .sp = (uintptr_t)(record + 2)};
  return walk(thread, cursor, limit, depth);
}

uintptr_t tau_context_sp(const void *ucontext) {
  return (uintptr_t)((const ucontext_t *)ucontext)->uc_mcontext.gregs[REG_RSP];
}

/* The syscall instruction leaves its return address in rcx. */
bool tau_context_follows_syscall(const void *ucontext) {
  const greg_t *registers = ((const ucontext_t *)ucontext)->uc_mcontext.gregs;
  return registers[REG_RCX] == registers[REG_RIP];
}
