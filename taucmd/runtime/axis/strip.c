/* The strip: where the thread was, at even steps of elapsed time. */
#include "axis/axis.h"

static tau_cell *cell_at(const struct tau_axis *axis, size_t index) {
  return tau_item(axis, TAU_STRIP, index);
}

/* Of each two cells one is kept. Always taking the first would keep step with some loops. */
static void halve(struct tau_axis *axis) {
  size_t count = axis->record->counts[TAU_STRIP], kept = (count + 1) / 2;
  tau_begin_thinning(axis, TAU_STRIP);
  for (size_t i = 0; i < kept; i++) {
    tau_cell first = *cell_at(axis, 2 * i), second = *cell_at(axis, 2 * i + 1);
    tau_cell chosen = 2 * i + 1 < count && tau_hash(i * i, 0, 63) ? second : first;
    *cell_at(axis, i) = chosen ? chosen | ((first | second) & TAU_SAMPLE_ENDS_HERE) : 0;
  }
  for (size_t i = kept; i < count; i++) *cell_at(axis, i) = 0;
  axis->record->cell_ticks *= 2;
  axis->first_unsampled /= 2;
  tau_end_thinning(axis, TAU_STRIP, kept);
}

/* How many cells have their middle before this time. */
static size_t cells_before(const struct tau_axis *axis, uint64_t ticks) {
  uint64_t start = axis->thread->record->start_ticks, length = axis->record->cell_ticks;
  return ticks > start ? (ticks - start + length / 2) / length : 0;
}

static bool reach(struct tau_axis *axis, uint64_t ticks) {
  if (!tau_make_room(axis, TAU_STRIP, 1)) return false;
  while (!tau_make_room(axis, TAU_STRIP, cells_before(axis, ticks))) halve(axis);
  size_t count = cells_before(axis, ticks);
  if (count > axis->record->counts[TAU_STRIP]) axis->record->counts[TAU_STRIP] = (uint32_t)count;
  return true;
}

/* A sample stands for all the time on the CPU since the last one. */
void tau_paint_sample(struct tau_axis *axis, const struct tau_node *node, uint64_t now) {
  if (!reach(axis, now)) return;
  tau_cell *last = NULL;
  for (size_t stop = cells_before(axis, now); axis->first_unsampled < stop;) {
    tau_cell *cell = cell_at(axis, axis->first_unsampled++);
    if (*cell) continue;
    *cell = (tau_cell)tau_slot_of(node);
    last = cell;
  }
  if (last) *last |= TAU_SAMPLE_ENDS_HERE;
}

void tau_paint_absence(struct tau_axis *axis, const struct tau_node *node, uint64_t from,
                       uint64_t to) {
  if (!reach(axis, to)) return;
  for (size_t i = cells_before(axis, from), stop = cells_before(axis, to); i < stop; i++)
    *cell_at(axis, i) = (tau_cell)tau_slot_of(node);
}

void tau_seal_strip(struct tau_axis *axis, uint64_t now) {
  if (reach(axis, now)) axis->first_unsampled = cells_before(axis, now);
}
