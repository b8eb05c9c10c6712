/* The heap's live blocks, by address. Any thread may add or take one. */
#ifndef TAU_BLOCKS_H
#define TAU_BLOCKS_H

#include "core/base.h"
#include "core/format.h"

struct tau_heap_block {
  uintptr_t address; /* 0 if there is none */
  size_t size;
  struct tau_event *site; /* NULL unless allocations are recorded */
};

/* False if there is no room. A block that had the same address goes to `replaced`. */
bool tau_add_block(struct tau_heap_block block, struct tau_heap_block *replaced);
struct tau_heap_block tau_take_block(uintptr_t address);

/* After fork: the parent's blocks are not the child's to account for. */
void tau_forget_blocks(void);

#endif
