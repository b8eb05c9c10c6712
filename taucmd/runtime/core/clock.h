/* Time in ticks: of the invariant TSC where there is one, else of CLOCK_MONOTONIC. */
#ifndef TAU_CLOCK_H
#define TAU_CLOCK_H

#include <time.h>

#include "arch.h"
#include "core/base.h"

extern TAU_HIDDEN bool tau_clock_is_counter;
extern TAU_HIDDEN double tau_ns_per_tick;

uint64_t tau_clock_ns(clockid_t clock);
void tau_clock_start(void);

/* The tick length over the whole run so far: more exact than tau_ns_per_tick. */
double tau_clock_rate(void);

TAU_INLINE uint64_t tau_as_ticks(uint64_t ns) { return (uint64_t)((double)ns / tau_ns_per_tick); }

TAU_INLINE uint64_t tau_now(void) {
  return tau_clock_is_counter ? tau_arch_counter() : tau_clock_ns(CLOCK_MONOTONIC);
}

#endif
