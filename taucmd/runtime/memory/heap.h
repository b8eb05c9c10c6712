/* Recording the blocks that pass through a wrapper. `frame` is the wrapper's own. */
#ifndef TAU_HEAP_H
#define TAU_HEAP_H

#include "core/base.h"

/* The last block that this thread recorded: it tells a wrapper that an inner one came first. */
extern TAU_HIDDEN TAU_TLS void *tau_last_allocated;

/* Returns `memory`, which may be NULL. */
void *tau_heap_allocated(void *memory, size_t size, void *frame);

/* Before the block is given back. Does nothing for one that is not on record. */
void tau_heap_freeing(void *memory, void *frame);

#endif
