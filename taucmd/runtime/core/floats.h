/* The program's floating-point flags and traps are its own. Outside a signal handler, a function
 * of ours whose arithmetic can round starts with TAU_KEEP_FLOAT_STATE(), and stores its results in
 * memory before it returns. */
#ifndef TAU_FLOATS_H
#define TAU_FLOATS_H

#include "core/base.h"

#if defined(__x86_64__)
#define TAU_ALL_TRAPS_MASKED 0x1f80

TAU_INLINE uint64_t tau_float_state(void) {
  uint32_t state;
  __asm__ volatile("stmxcsr %0" : "=m"(state) : : "memory");
  return state;
}

TAU_INLINE void tau_set_float_state(uint64_t state) {
  uint32_t narrow = (uint32_t)state;
  __asm__ volatile("ldmxcsr %0" : : "m"(narrow) : "memory");
}

TAU_INLINE uint64_t tau_without_traps(uint64_t state) { return state | TAU_ALL_TRAPS_MASKED; }

#elif defined(__aarch64__)
#define TAU_TRAP_BITS 0x9f00

/* FPCR, which has the traps, above FPSR, which has the flags. */
TAU_INLINE uint64_t tau_float_state(void) {
  uint64_t control, status;
  __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control), "=r"(status) : : "memory");
  return control << 32 | status;
}

TAU_INLINE void tau_set_float_state(uint64_t state) {
  uint64_t control = state >> 32, status = (uint32_t)state;
  __asm__ volatile("msr fpcr, %0\n\tmsr fpsr, %1" : : "r"(control), "r"(status) : "memory");
}

TAU_INLINE uint64_t tau_without_traps(uint64_t state) {
  return state & ~((uint64_t)TAU_TRAP_BITS << 32);
}

#else /* <fenv.h> needs libm, so on other processors our arithmetic can raise FE_INEXACT. */
TAU_INLINE uint64_t tau_float_state(void) { return 0; }
TAU_INLINE void tau_set_float_state(uint64_t state) { (void)state; }
TAU_INLINE uint64_t tau_without_traps(uint64_t state) { return state; }
#endif

TAU_INLINE uint64_t tau_borrow_float_state(void) {
  uint64_t state = tau_float_state();
  if (TAU_UNLIKELY(state != tau_without_traps(state)))
    tau_set_float_state(tau_without_traps(state));
  return state;
}

TAU_INLINE void tau_return_float_state(const uint64_t *state) {
  if (TAU_UNLIKELY(tau_float_state() != *state)) tau_set_float_state(*state);
}

#define TAU_KEEP_FLOAT_STATE()                                                                     \
  __attribute__((cleanup(tau_return_float_state), unused)) const uint64_t kept_float_state =       \
      tau_borrow_float_state()

#endif
