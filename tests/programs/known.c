/* C and C++. step is called once by setup and 20 times by solve, and computes for 10 ms. */
#include "spin.h"

KEEP void step(void) { SPIN(0.01); }

KEEP void setup(void) {
  step();
  __asm__ volatile("");
}

KEEP void solve(void) {
  for (int i = 0; i < 20; i++) step();
  __asm__ volatile("");
}

int main(void) {
  setup();
  solve();
  return 0;
}
