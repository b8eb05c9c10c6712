#include "memory/blocks.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "core/tree.h"

#define SHARD_BITS 6
#define FIRST_BITS 7

/* Open addressing, at most half full. Many shards keep threads from waiting for each other. */
static struct shard {
  _Alignas(64) atomic_bool held;
  unsigned bits;
  size_t count;
  struct tau_heap_block *slots;
} shards[1 << SHARD_BITS];

static struct shard *lock(uintptr_t address) {
  struct shard *shard = &shards[tau_hash(address >> 12, 0, 64 - SHARD_BITS)];
  while (atomic_exchange_explicit(&shard->held, true, memory_order_acquire)) sched_yield();
  return shard;
}

static void unlock(struct shard *shard) {
  atomic_store_explicit(&shard->held, false, memory_order_release);
}

static size_t home_of(const struct shard *shard, uintptr_t address) {
  return tau_hash(address, 0, 64 - shard->bits);
}

static size_t find(const struct shard *shard, uintptr_t address) {
  size_t mask = ((size_t)1 << shard->bits) - 1, at = home_of(shard, address);
  while (shard->slots[at].address && shard->slots[at].address != address) at = (at + 1) & mask;
  return at;
}

static bool grow(struct shard *shard) {
  struct tau_heap_block *old = shard->slots;
  size_t old_count = old ? (size_t)1 << shard->bits : 0;
  unsigned bits = old ? shard->bits + 1 : FIRST_BITS;
  struct tau_heap_block *slots = tau_map(sizeof *slots << bits);
  if (!slots) return false;
  shard->slots = slots;
  shard->bits = bits;
  for (size_t i = 0; i < old_count; i++)
    if (old[i].address) slots[find(shard, old[i].address)] = old[i];
  if (old) tau_unmap(old, old_count * sizeof *old);
  return true;
}

bool tau_add_block(struct tau_heap_block block, struct tau_heap_block *replaced) {
  struct shard *shard = lock(block.address);
  bool fits = (shard->slots && 2 * shard->count < (size_t)1 << shard->bits) || grow(shard);
  if (fits) {
    struct tau_heap_block *slot = &shard->slots[find(shard, block.address)];
    shard->count += !slot->address;
    if (slot->address) *replaced = *slot;
    *slot = block;
  }
  unlock(shard);
  return fits;
}

/* Moves later blocks back into the gap, so that no search stops short at it. */
static void close_gap(struct shard *shard, size_t gap) {
  size_t mask = ((size_t)1 << shard->bits) - 1;
  for (size_t at = (gap + 1) & mask; shard->slots[at].address; at = (at + 1) & mask)
    if (((at - home_of(shard, shard->slots[at].address)) & mask) >= ((at - gap) & mask)) {
      shard->slots[gap] = shard->slots[at];
      gap = at;
    }
  shard->slots[gap].address = 0;
  shard->count--;
}

struct tau_heap_block tau_take_block(uintptr_t address) {
  struct tau_heap_block block = {0};
  struct shard *shard = lock(address);
  size_t at = shard->slots ? find(shard, address) : 0;
  if (shard->slots && shard->slots[at].address) {
    block = shard->slots[at];
    close_gap(shard, at);
  }
  unlock(shard);
  return block;
}

void tau_forget_blocks(void) { memset(shards, 0, sizeof shards); }
