/* The callbacks of Kokkos Tools. Kokkos finds them by their names. */
#include <string.h>

#include "ranges/ranges.h"

#define MAX_LABEL 200

struct space {
  char name[64];
};

struct settings {
  bool requires_global_fencing;
};

static const char regions, kernels, fences, copies;

/* Fences around each kernel would change how the program runs on a GPU. */
TAU_EXPORT void kokkosp_request_tool_settings(uint32_t count, struct settings *settings) {
  if (count) settings->requires_global_fencing = false;
}

#define PAIR(kind, owner)                                                                          \
  TAU_EXPORT void kokkosp_begin_##kind(const char *name, uint32_t device, uint64_t *id) {          \
    (void)device;                                                                                  \
    *id = 0;                                                                                       \
    TAU_RANGE_BEGIN(tau_range_label(name, TAU_KOKKOS_KERNEL), &owner);                             \
  }                                                                                                \
  TAU_EXPORT void kokkosp_end_##kind(uint64_t id) {                                                \
    (void)id;                                                                                      \
    tau_range_end(&owner, NULL);                                                                   \
  }

PAIR(parallel_for, kernels)
PAIR(parallel_reduce, kernels)
PAIR(parallel_scan, kernels)
PAIR(fence, fences)

TAU_EXPORT void kokkosp_push_profile_region(const char *name) {
  TAU_RANGE_BEGIN(tau_range_label(name, TAU_KOKKOS_REGION), &regions);
}

TAU_EXPORT void kokkosp_pop_profile_region(void) { tau_range_end(&regions, NULL); }

TAU_EXPORT void kokkosp_profile_event(const char *name) {
  TAU_RANGE_BEGIN(tau_range_label(name, TAU_KOKKOS_REGION), &regions);
  tau_range_end(&regions, NULL);
}

/* A section's number has 32 bits, so it is its label's place in this table. */
static const char *_Atomic sections[1 << 13];

TAU_EXPORT void kokkosp_create_profile_section(const char *name, uint32_t *id) {
  const char *label = tau_range_label(name, TAU_KOKKOS_REGION);
  /* There are fewer labels than places. */
  for (*id = (uintptr_t)label / 8 % TAU_LENGTH(sections);; *id = (*id + 1) % TAU_LENGTH(sections)) {
    const char *found = NULL;
    if (atomic_compare_exchange_strong(&sections[*id], &found, label) || found == label) return;
  }
}

TAU_EXPORT void kokkosp_start_profile_section(uint32_t id) {
  if (id < TAU_LENGTH(sections) && sections[id]) TAU_RANGE_BEGIN(sections[id], &sections[id]);
}

TAU_EXPORT void kokkosp_stop_profile_section(uint32_t id) {
  if (id < TAU_LENGTH(sections) && sections[id]) tau_range_end(&sections[id], NULL);
}

static char *put_view(char *at, const char *label, const struct space *space) {
  if (!label || !*label) label = "[no name]";
  at = stpcpy(mempcpy(at, label, strnlen(label, MAX_LABEL)), " (");
  return stpcpy(mempcpy(at, space->name, strnlen(space->name, sizeof space->name - 1)), ")");
}

TAU_EXPORT void kokkosp_begin_deep_copy(struct space to, const char *to_label, const void *target,
                                        struct space from, const char *from_label,
                                        const void *source, uint64_t bytes) {
  (void)target, (void)source;
  char event[3 * MAX_LABEL], *name = stpcpy(event, "Bytes in ");
  char *end = put_view(stpcpy(name, "deep_copy "), from_label, &from);
  put_view(stpcpy(end, " to "), to_label, &to);
  TAU_RANGE_BEGIN(tau_range_label(name, TAU_KOKKOS_KERNEL), &copies);
  tau_range_value(event, bytes);
}

TAU_EXPORT void kokkosp_end_deep_copy(void) { tau_range_end(&copies, NULL); }

TAU_EXPORT void kokkosp_allocate_data(struct space space, const char *label, const void *address,
                                      uint64_t bytes) {
  (void)address;
  char event[2 * MAX_LABEL];
  put_view(stpcpy(event, "Bytes allocated for "), label, &space);
  tau_range_value(event, bytes);
}
