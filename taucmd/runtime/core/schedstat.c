#include "core/schedstat.h"

#include <string.h>

static uint64_t take_number(const char **text) {
  uint64_t value = 0;
  for (; **text >= '0' && **text <= '9'; ++*text) value = 10 * value + (uint64_t)(**text - '0');
  if (**text) ++*text;
  return value;
}

struct tau_schedstat tau_read_schedstat(int64_t tid) {
  char path[64], digits[TAU_DIGITS], line[80];
  strcpy(stpcpy(stpcpy(path, "/proc/self/task/"), tau_decimal(digits, (uint64_t)tid)),
         "/schedstat");
  tau_read_file(path, line, sizeof line);
  const char *text = line;
  struct tau_schedstat totals;
  totals.running_ns = take_number(&text);
  totals.queued_ns = take_number(&text);
  return totals;
}
