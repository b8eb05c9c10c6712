/* A range of addresses that grows in place, without being reserved. A reservation would count
 * against `ulimit -v`, strict overcommit and mlockall, which are the program's to use up. */
#ifndef TAU_REGION_H
#define TAU_REGION_H

#include "core/base.h"

#define TAU_REGION_STEP ((size_t)64 << 10)
#define TAU_REGION_CAPACITY ((size_t)128 << 20)

struct tau_region {
  char *start; /* NULL if there is no memory */
  size_t size; /* of zeroed, private memory */
};

struct tau_region tau_region_new(void);

/* Makes it at least `size` bytes long, if it can. Safe in a signal handler. */
bool tau_region_grow(struct tau_region *region, size_t size);

#endif
