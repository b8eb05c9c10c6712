#include "api/index.h"

#include <string.h>

#include "core/store.h"
#include "core/tree.h"

#define BUCKET_BITS 14
#define CHUNK_SIZE ((size_t)256 << 10)
#define MAX_CHUNKS 256

struct entry {
  struct entry *next;
  uintptr_t key, index;
  char value[];
};

static struct entry *_Atomic buckets[1 << BUCKET_BITS];
static struct tau_lock lock;
static char *chunk;
static size_t used = CHUNK_SIZE, chunk_count;
static atomic_bool is_full;

static struct entry *_Atomic *bucket_of(enum tau_index index, uintptr_t key) {
  return &buckets[tau_hash(key, index, 64 - BUCKET_BITS)];
}

void *tau_index_find(enum tau_index index, uintptr_t key) {
  struct entry *entry = *bucket_of(index, key);
  while (entry && (entry->key != key || entry->index != index)) entry = entry->next;
  return entry ? entry->value : NULL;
}

static struct entry *allocate(size_t size) {
  if (used + size > CHUNK_SIZE) {
    char *fresh = chunk_count < MAX_CHUNKS ? tau_map(CHUNK_SIZE) : NULL;
    if (!fresh) return NULL;
    chunk = fresh;
    chunk_count++;
    used = 0;
  }
  used += size;
  return (struct entry *)(chunk + used - size);
}

static void *add(enum tau_index index, uintptr_t key, const void *first, size_t size) {
  struct entry *entry = allocate((sizeof *entry + size + 7) & ~(size_t)7);
  if (!entry) return NULL;
  *entry = (struct entry){*bucket_of(index, key), key, index};
  memcpy(entry->value, first, size);
  *bucket_of(index, key) = entry;
  return entry->value;
}

void *tau_index_keep(enum tau_index index, uintptr_t key, const void *first, size_t size) {
  void *value = tau_index_find(index, key);
  if (value || is_full) return value;
  tau_lock(&lock);
  if (!(value = tau_index_find(index, key))) value = add(index, key, first, size);
  tau_unlock(&lock);
  if (!value && !atomic_exchange(&is_full, true)) tau_fact("too many handles", "");
  return value;
}

void tau_index_each(enum tau_index index, void (*visit)(void *value)) {
  for (size_t i = 0; chunk && i < TAU_LENGTH(buckets); i++)
    for (struct entry *entry = buckets[i]; entry; entry = entry->next)
      if (entry->index == index) visit(entry->value);
}

void tau_index_after_fork(void) { lock.held = false; }
