/* Timers that the program finds again by a key of its own. */
#include "api/api.h"
#include "api/index.h"

void *Tau_map_timer(unsigned long key, void *timer) {
  void *_Atomic *mapped = tau_index_keep(TAU_MAPPINGS, key, &timer, sizeof timer);
  if (mapped) *mapped = timer;
  return timer;
}

void *Tau_mapped_timer(unsigned long key) {
  void *_Atomic *mapped = tau_index_find(TAU_MAPPINGS, key);
  return mapped ? *mapped : NULL;
}
