/* With SKIP in the environment, it leaves out four fifths of its work. */
#include <stdio.h>
#include <stdlib.h>

#include "spin.h"

KEEP void needed(void) { SPIN(0.04); }
KEEP void avoidable(void) { SPIN(0.16); }

int main(void) {
  needed();
  if (!getenv("SKIP")) avoidable();
  puts("result");
}
