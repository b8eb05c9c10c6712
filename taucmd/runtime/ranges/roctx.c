/* ROCTx. Its one callback belongs to the profiler of the GPU, so its calls are wrapped and passed
 * on. The library of roctracer gives them a version, and that of rocprofiler-sdk does not. */
#include "ranges/wrapping.h"

#define OWN_NUMBERS (UINT64_C(1) << 60) /* apart from NVTX's */

static const char owner;

/* Two functions, because GNU ld drops one of two names for the same address. */
#define WRAPPERS(type, name, parameter, ...)                                                       \
  TAU_EXPORT type name(parameter)                                                                  \
  __VA_ARGS__                                                                                      \
  TAU_EXPORT type tau_versioned_##name(parameter)                                                  \
      __VA_ARGS__ __asm__(".symver tau_versioned_" #name ", " #name "@ROCTX_4.1");

WRAPPERS(int, roctxRangePushA, const char *name, {
  int depth = TAU_WRAPPED(roctxRangePushA)(name);
  TAU_RANGE_BEGIN(tau_range_label(name, TAU_ROCTX), &owner);
  return depth;
})

WRAPPERS(int, roctxRangePop, void, {
  tau_range_end(&owner, NULL);
  return TAU_WRAPPED(roctxRangePop)();
})

WRAPPERS(uint64_t, roctxRangeStartA, const char *name, {
  uint64_t number = TAU_WRAPPED(roctxRangeStartA)(name);
  TAU_RANGE_START(tau_range_label(name, TAU_ROCTX), number | OWN_NUMBERS);
  return number;
})

WRAPPERS(void, roctxRangeStop, uint64_t number, {
  tau_range_stop(number | OWN_NUMBERS);
  TAU_WRAPPED(roctxRangeStop)(number);
})

WRAPPERS(void, roctxMarkA, const char *name, {
  TAU_WRAPPED(roctxMarkA)(name);
  TAU_RANGE_BEGIN(tau_range_label(name, TAU_ROCTX), &owner);
  tau_range_end(&owner, NULL);
})
