/* The labels of ranges. A name comes as text each time, and its memory may be reused for another.
 */
#include <errno.h>
#include <string.h>

#include "core/label.h"
#include "core/store.h"
#include "ranges/ranges.h"

#define MAX_NAMES 5000
#define SLOT_BITS 14

/* A name is known by its 64-bit hash alone. Slots are never changed once they have a label. */
static struct slot {
  _Atomic uint64_t hash;
  const char *_Atomic label;
} slots[1 << SLOT_BITS];
static atomic_uint name_count;

static uint64_t mixed(uint64_t hash, uint64_t word) {
  unsigned __int128 product = (unsigned __int128)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

TAU_INLINE uint64_t bytes_at(const char *at, size_t count) {
  uint64_t word = 0;
  memcpy(&word, at, count);
  return word;
}

/* Never 0. The last bytes are read at once, with some that were read before. */
static uint64_t hash_of(const char *name, const char *group) {
  size_t length = strlen(name);
  const char *end = name + length;
  uint64_t hash = mixed((uintptr_t)group, length << 48), last;
  for (; end - name > 8; name += 8) hash = mixed(hash, bytes_at(name, 8));
  if (length >= 8)
    last = bytes_at(end - 8, 8);
  else if (length >= 4)
    last = bytes_at(name, 4) << 32 | bytes_at(end - 4, 4);
  else
    last = bytes_at(name, 2) << 32 | bytes_at(end - 1, 1);
  return mixed(hash, last) | 1;
}

__attribute__((noinline)) static const char *label_of(const char *name, const char *group) {
  int saved_errno = errno;
  const char *label = tau_label(name, group, NULL, 0);
  errno = saved_errno;
  return label;
}

__attribute__((noinline)) static const char *past_the_limit(const char *group) {
  static atomic_bool is_noted;
  if (!is_noted && tau_header && !atomic_exchange(&is_noted, true))
    tau_fact_number("too many ranges", MAX_NAMES);
  return label_of("[other names]", group);
}

const char *tau_range_label(const char *name, const char *group) {
  if (!name || !*name) name = "[no name]";
  uint64_t hash = hash_of(name, group);
  for (size_t at = hash >> (64 - SLOT_BITS);; at = (at + 1) % TAU_LENGTH(slots)) {
    uint64_t found = slots[at].hash;
    if (!found && name_count >= MAX_NAMES) return past_the_limit(group);
    if (!found && atomic_compare_exchange_strong(&slots[at].hash, &found, hash)) {
      name_count++;
      const char *fresh = label_of(name, group);
      slots[at].label = fresh;
      return fresh;
    }
    if (found != hash) continue;
    const char *label = slots[at].label;
    return label ? label : label_of(name, group); /* Another thread is still making it. */
  }
}
