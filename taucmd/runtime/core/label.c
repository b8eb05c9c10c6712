#include "core/label.h"

#include <string.h>

#include "core/tree.h"

#define BUCKET_BITS 14
#define MAX_FIELD 600
#define CHUNK_SIZE ((size_t)256 << 10)
#define MAX_CHUNKS 256

struct entry {
  struct entry *next;
  char text[];
};

/* Entries are never changed or freed, so only adding one takes the lock. */
static struct entry *_Atomic buckets[1 << BUCKET_BITS];
static struct tau_lock lock;
static char *chunk;
static size_t used = CHUNK_SIZE, chunk_count;

static char *append(char *at, const char *field) {
  for (const char *end = at + MAX_FIELD; *field && at < end; field++)
    *at++ = *field == *TAU_FIELD_END ? ' ' : *field;
  *at++ = *TAU_FIELD_END;
  return at;
}

static const char *find(const struct entry *entry, const char *text) {
  while (entry && strcmp(entry->text, text) != 0) entry = entry->next;
  return entry ? entry->text : NULL;
}

static const char *add(struct entry *_Atomic *bucket, const char *text) {
  size_t size = (sizeof(struct entry) + strlen(text) + 8) & ~(size_t)7;
  if (used + size > CHUNK_SIZE) {
    char *fresh = chunk_count < MAX_CHUNKS ? tau_map(CHUNK_SIZE) : NULL;
    if (!fresh) return "[too many names]";
    chunk = fresh;
    chunk_count++;
    used = 0;
  }
  struct entry *entry = (struct entry *)(chunk + used);
  used += size;
  entry->next = *bucket;
  strcpy(entry->text, text);
  *bucket = entry;
  return entry->text;
}

const char *tau_label_like(const char *text) {
  uintptr_t hash = 0;
  for (const char *at = text; *at; at++) hash = hash * 31 + (uint8_t)*at;
  struct entry *_Atomic *bucket = &buckets[tau_hash(hash, 0, 64 - BUCKET_BITS)];
  const char *label = find(*bucket, text);
  if (label) return label;
  tau_lock(&lock);
  if (!(label = find(*bucket, text))) label = add(bucket, text);
  tau_unlock(&lock);
  return label;
}

const char *tau_label(const char *name, const char *group, const char *file, int line) {
  char text[3 * MAX_FIELD + 32], digits[TAU_DIGITS];
  char *end = append(append(text, name), group);
  if (file) end = append(append(end, file), tau_decimal(digits, (uint64_t)(line > 0 ? line : 0)));
  *--end = '\0';
  return tau_label_like(text);
}

void tau_label_name(const char *label, char *name, size_t size) {
  size_t length = strcspn(label, TAU_FIELD_END);
  *(char *)mempcpy(name, label, length < size ? length : size - 1) = '\0';
}

void tau_labels_after_fork(void) { lock.held = false; }
