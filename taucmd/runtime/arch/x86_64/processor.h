/* What the analysis of loops needs to know of the processor. Safe in a signal handler. */
#ifndef TAU_PROCESSOR_H
#define TAU_PROCESSOR_H

#include <stdbool.h>
#include <string.h>
#include <ucontext.h>

#include "arch.h" /* for cpuid.h, which gcc 8 cannot include twice */
#include "core/format.h"

#define TAU_PROCESSOR_NAME_SIZE 64

static inline void tau_processor_name(char name[TAU_PROCESSOR_NAME_SIZE]) {
  unsigned words[TAU_PROCESSOR_NAME_SIZE / 4] = {0};
  for (unsigned i = 0, *at = words; i < 3; i++, at += 4)
    __get_cpuid(0x80000002 + i, at, at + 1, at + 2, at + 3);
  memcpy(name, words, sizeof words);
}

/* Of its widest floating-point vectors whose registers the kernel saves. */
static inline unsigned tau_processor_vector_bits(void) {
  unsigned a, b, c, d, saved;
  if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE) || !(c & bit_AVX)) return 128;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  if ((saved & 0x6) != 0x6) return 128;
  bool has_avx512 = __get_cpuid_count(7, 0, &a, &b, &c, &d) && b & bit_AVX512F;
  return has_avx512 && (saved & 0xe0) == 0xe0 ? 512 : 256;
}

/* Fills in all but the time and the stack, and returns the stack pointer. */
static inline uintptr_t tau_processor_read(const ucontext_t *context, struct tau_registers *out) {
  static const int order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                              REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                              REG_R12, REG_R13, REG_R14, REG_R15};
  const mcontext_t *machine = &context->uc_mcontext;
  out->pc = (uint64_t)machine->gregs[REG_RIP];
  for (unsigned i = 0; i < 16; i++) out->general[i] = (uint64_t)machine->gregs[order[i]];
  /* Small integers look subnormal too. This flag says that arithmetic has met a real one. */
  bool has_met_one = machine->fpregs && machine->fpregs->mxcsr & 1 << 1;
  for (unsigned i = 0; i < 16 && has_met_one; i++) {
    const uint32_t *lanes = machine->fpregs->_xmm[i].element;
    if (!(lanes[1] & 0x7ff00000) && (lanes[1] << 1 || lanes[0])) out->subnormal_doubles |= 1u << i;
    if (!(lanes[0] & 0x7f800000) && lanes[0] << 1) out->subnormal_floats |= 1u << i;
  }
  return (uintptr_t)machine->gregs[REG_RSP];
}

#endif
