/* What the analysis of loops needs to know of the processor. Only aarch64 says anything here. */
#ifndef TAU_PROCESSOR_H
#define TAU_PROCESSOR_H

#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <ucontext.h>

#include "core/format.h"

#define TAU_PROCESSOR_NAME_SIZE 64

#ifdef __aarch64__

#define TAU_HAS_CPUID (1 << 11) /* The kernel lets a program read the identifying registers. */
#define TAU_SVE_GET_VL 51

/* Its maker and its part number, as in /proc/cpuinfo. */
static inline void tau_processor_name(char name[TAU_PROCESSOR_NAME_SIZE]) {
  uint64_t id = 0;
  if (getauxval(AT_HWCAP) & TAU_HAS_CPUID) __asm__("mrs %0, midr_el1" : "=r"(id));
  strcpy(name, "aarch64 0x00 0x000");
  static const unsigned char places[][2] = {{10, 28}, {11, 24}, {15, 12}, {16, 8}, {17, 4}};
  for (unsigned i = 0; i < sizeof places / sizeof *places; i++)
    name[places[i][0]] = "0123456789abcdef"[id >> places[i][1] & 15];
}

static inline unsigned tau_processor_vector_bits(void) {
  int bytes = prctl(TAU_SVE_GET_VL, 0, 0, 0, 0);
  return bytes > 0 ? 8 * ((unsigned)bytes & 0xffff) : 128;
}

static inline uintptr_t tau_processor_read(const ucontext_t *context, struct tau_registers *out) {
  out->pc = context->uc_mcontext.pc;
  for (unsigned i = 0; i < 31; i++) out->general[i] = context->uc_mcontext.regs[i];
  return out->general[31] = context->uc_mcontext.sp;
}

#else

static inline void tau_processor_name(char name[TAU_PROCESSOR_NAME_SIZE]) { *name = '\0'; }
static inline unsigned tau_processor_vector_bits(void) { return 0; }
static inline uintptr_t tau_processor_read(const ucontext_t *context, struct tau_registers *out) {
  (void)context, (void)out;
  return 0;
}

#endif
#endif
