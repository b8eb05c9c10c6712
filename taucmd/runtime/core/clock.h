/* Time in ticks: of the invariant TSC where there is one, else of CLOCK_MONOTONIC. */
#ifndef TAU_CLOCK_H
#define TAU_CLOCK_H

#include <time.h>

#include "arch.h"
#include "core/base.h"

extern TAU_HIDDEN bool tau_clock_is_counter;
extern TAU_HIDDEN double tau_ns_per_tick;
#define TAU_TICK_SCALE_BITS 32
extern TAU_HIDDEN uint64_t tau_tick_scale; /* ticks a nanosecond, with so many binary places */

uint64_t tau_clock_ns(clockid_t clock);
void tau_clock_start(void);

/* The tick length over the whole run so far: more exact than tau_ns_per_tick. */
double tau_clock_rate(void);

/* In integers, which raise none of the program's floating-point flags. */
TAU_INLINE uint64_t tau_as_ticks(uint64_t ns) {
  return (uint64_t)((unsigned __int128)ns * tau_tick_scale >> TAU_TICK_SCALE_BITS);
}

TAU_INLINE uint64_t tau_now(void) {
  return tau_clock_is_counter ? tau_arch_counter() : tau_clock_ns(CLOCK_MONOTONIC);
}

#endif
