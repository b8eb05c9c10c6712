#include "core/clock.h"

/* Long enough for a rate within 0.05%, which is all that a killed process leaves behind. */
#define CALIBRATION_NS 100000

bool tau_clock_is_counter;
double tau_ns_per_tick = 1;
uint64_t tau_tick_scale = UINT64_C(1) << TAU_TICK_SCALE_BITS;

struct reading {
  uint64_t ticks, ns;
};
static struct reading origin;

uint64_t tau_clock_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

/* Both clocks at one moment: the tightest of several tries, as any one can be interrupted. */
static struct reading read_both(void) {
  struct reading best = {0, 0};
  uint64_t narrowest = UINT64_MAX;
  for (int i = 0; i < 8; i++) {
    uint64_t before = tau_arch_counter();
    uint64_t ns = tau_clock_ns(CLOCK_MONOTONIC);
    uint64_t width = tau_arch_counter() - before;
    if (width < narrowest) {
      narrowest = width;
      best = (struct reading){before + width / 2, ns};
    }
  }
  return best;
}

double tau_clock_rate(void) {
  if (!tau_clock_is_counter) return 1;
  struct reading now = read_both();
  return (double)(now.ns - origin.ns) / (double)(now.ticks - origin.ticks);
}

void tau_clock_start(void) {
  tau_clock_is_counter = tau_arch_counter_is_invariant();
  if (!tau_clock_is_counter) return;
  origin = read_both();
  while (tau_clock_ns(CLOCK_MONOTONIC) - origin.ns < CALIBRATION_NS) continue;
  tau_ns_per_tick = tau_clock_rate();
  tau_tick_scale = (uint64_t)((double)(UINT64_C(1) << TAU_TICK_SCALE_BITS) / tau_ns_per_tick);
}
