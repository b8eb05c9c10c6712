#include "core/parts.h"

#include <errno.h>
#include <string.h>

#include "core/clock.h"
#include "core/feature.h"
#include "core/store.h"

#define MOST_CHANGES 2000
enum { OFF, ON, NOT_SAID };

static void note_change(unsigned number, int level) {
  char key[32], digits[TAU_DIGITS];
  strcpy(stpcpy(key, level == ON ? "part begins:" : "part ends:"), tau_decimal(digits, number));
  tau_fact_now(key);
  struct tau_thread *thread = TAU_CLAIM_SELF();
  if (!thread) return;
  TAU_EACH_FEATURE(part_changed, thread);
  tau_release(thread);
}

void tau_control_parts(int level) {
  static atomic_int state = NOT_SAID;
  static atomic_uint changes;
  static atomic_bool was_negative;
  int saved_errno = errno;
  /* IPM has programs open a named region with 1, and close it with -1. */
  if (level < 0 && !atomic_exchange(&was_negative, true)) tau_fact("parts are regions", "1");
  if ((level == OFF || level == ON) && !was_negative && changes <= MOST_CHANGES &&
      atomic_exchange(&state, level) != level) {
    unsigned number = changes++;
    if (number < MOST_CHANGES)
      note_change(number, level);
    else
      tau_fact_number("too many parts", MOST_CHANGES);
  }
  errno = saved_errno;
}
