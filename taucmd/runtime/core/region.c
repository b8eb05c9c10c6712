#include "core/region.h"

#include <sys/mman.h>
#include <unistd.h>

/* The address is only a hint, so nothing of the program's is ever replaced. */
static bool map_at(char *address, size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  char *memory = tau_mmap(address, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory != address && memory != MAP_FAILED) tau_unmap(memory, size);
  return memory == address;
}

/* The heap grows up and mappings grow down, so the middle between them is the last to be used. A
 * forked child still has its parent's region, and takes the place after it. */
static char *next_remote_address(void) {
  static uintptr_t address;
  if (!address) {
    uintptr_t heap = (uintptr_t)sbrk(0), stack = (uintptr_t)__builtin_frame_address(0);
    address = (heap / 2 + stack / 2) / TAU_REGION_CAPACITY * TAU_REGION_CAPACITY;
  }
  return (char *)(address += TAU_REGION_CAPACITY);
}

struct tau_region tau_region_new(void) {
  char *start = next_remote_address();
  if (map_at(start, TAU_REGION_STEP)) return (struct tau_region){start, TAU_REGION_STEP};
  /* A sanitizer may own those addresses. */
  return (struct tau_region){tau_map(TAU_REGION_CAPACITY), TAU_REGION_CAPACITY};
}

bool tau_region_grow(struct tau_region *region, size_t size) {
  if (size <= region->size) return true;
  size = (size + TAU_REGION_STEP - 1) / TAU_REGION_STEP * TAU_REGION_STEP;
  if (size > TAU_REGION_CAPACITY || !map_at(region->start + region->size, size - region->size))
    return false;
  region->size = size;
  return true;
}
