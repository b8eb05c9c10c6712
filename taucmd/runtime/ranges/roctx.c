/* ROCTx. Its one callback belongs to the profiler of the GPU, so its calls are wrapped and passed
 * on. The library of roctracer gives them a version, and that of rocprofiler-sdk does not. */
#include "ranges/wrapping.h"

#define OWN_NUMBERS (UINT64_C(1) << 60) /* apart from NVTX's */

static const char owner;

#define WRAPPER(type, name, ...)                                                                   \
  TAU_EXPORT type name(__VA_ARGS__);                                                               \
  TAU_EXPORT type tau_versioned_##name(__VA_ARGS__) __attribute__((alias(#name)));                 \
  __asm__(".symver tau_versioned_" #name ", " #name "@ROCTX_4.1");                                 \
  type name(__VA_ARGS__)

WRAPPER(int, roctxRangePushA, const char *name) {
  int depth = TAU_WRAPPED(roctxRangePushA)(name);
  TAU_RANGE_BEGIN(tau_range_label(name, TAU_ROCTX), &owner);
  return depth;
}

WRAPPER(int, roctxRangePop, void) {
  tau_range_end(&owner, NULL);
  return TAU_WRAPPED(roctxRangePop)();
}

WRAPPER(uint64_t, roctxRangeStartA, const char *name) {
  uint64_t number = TAU_WRAPPED(roctxRangeStartA)(name);
  TAU_RANGE_START(tau_range_label(name, TAU_ROCTX), number | OWN_NUMBERS);
  return number;
}

WRAPPER(void, roctxRangeStop, uint64_t number) {
  tau_range_stop(number | OWN_NUMBERS);
  TAU_WRAPPED(roctxRangeStop)(number);
}

WRAPPER(void, roctxMarkA, const char *name) {
  TAU_WRAPPED(roctxMarkA)(name);
  TAU_RANGE_BEGIN(tau_range_label(name, TAU_ROCTX), &owner);
  tau_range_end(&owner, NULL);
}
