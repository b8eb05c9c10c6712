/* Gives each thread its time axis, and shares out the room. */
#include "axis/axis.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/feature.h"
#include "core/process.h"
#include "core/settings.h"
#include "core/store.h"

#define FIRST_CELL_NS 1000000
#define FIRST_SLICE_NS 2000000
#define MOST_PROCESS_BYTES ((size_t)48 << 20) /* The call trees need the rest of the file. */
#define RANKS_AT_FULL_SIZE 128
#define SMALLEST_FRACTION 16
#define FEWEST_PIECES 2

/* With their headers, these come to less than 1,000,000 bytes. */
static const unsigned most_pieces[TAU_SERIES] = {
    [TAU_STRIP] = 48, [TAU_SLICES] = 56, [TAU_MARKS] = 34};

static atomic_bool enabled;
static unsigned fraction; /* of those sizes that this process's threads get */
static atomic_size_t process_bytes;

static bool add_piece(struct tau_axis *axis, enum tau_series series) {
  struct tau_pieces *pieces = &axis->series[series];
  size_t size = TAU_SLOT + TAU_PIECE_ITEMS * tau_item_size(series);
  if (pieces->count == pieces->most || process_bytes > MOST_PROCESS_BYTES) return false;
  struct tau_thread_block *block = tau_store_block(TAU_BLOCK_STRIP + (int)series, size);
  if (!block) return false;
  process_bytes += size;
  block->thread = axis->thread->record;
  pieces->items[pieces->count++] = (char *)block + TAU_SLOT;
  return true;
}

bool tau_make_room(struct tau_axis *axis, enum tau_series series, size_t count) {
  while (tau_room(axis, series) < count)
    if (!add_piece(axis, series)) return false;
  return true;
}

void tau_begin_thinning(struct tau_axis *axis, enum tau_series series) {
  axis->record->is_thinning[series] = true;
  TAU_IN_ORDER();
}

void tau_end_thinning(struct tau_axis *axis, enum tau_series series, size_t count) {
  axis->record->counts[series] = (uint32_t)count;
  TAU_IN_ORDER();
  axis->record->is_thinning[series] = false;
}

static struct tau_axis *create(struct tau_thread *thread) {
  struct tau_axis_record *record = tau_store_block(TAU_BLOCK_AXIS, sizeof *record);
  struct tau_axis *axis = record ? tau_map(sizeof *axis) : NULL;
  if (!axis) {
    enabled = false; /* There is no room for another thread's either. */
    return NULL;
  }
  record->cell_ticks = tau_as_ticks(FIRST_CELL_NS);
  record->thread = thread->record;
  axis->thread = thread;
  axis->record = record;
  axis->is_main = thread->record->tid == tau_header->pid;
  axis->slice_ticks = tau_as_ticks(FIRST_SLICE_NS);
  axis->last_cut = thread->record->start_ticks;
  for (int series = 0; series < TAU_SERIES; series++) {
    unsigned most = most_pieces[series] / fraction;
    axis->series[series].most = most > FEWEST_PIECES ? most : FEWEST_PIECES;
  }
  return axis;
}

/* Made on first use: most threads of a run never need one. NULL if the thread has none. */
static struct tau_axis *axis_of(struct tau_thread *thread) {
  if (enabled && !thread->axis && process_bytes <= MOST_PROCESS_BYTES)
    thread->axis = create(thread);
  return thread->axis;
}

static void on_sample(struct tau_thread *thread, struct tau_node *node, uint64_t weight) {
  (void)weight;
  struct tau_axis *axis = axis_of(thread);
  if (!axis) return;
  uint64_t now = tau_now();
  tau_paint_sample(axis, node, now);
  /* This sample may have found time blocked that the call's wrapper is about to claim. */
  axis->put_off_cut = axis->was_blocked && !axis->put_off_cut;
  axis->was_blocked = false;
  if (!axis->put_off_cut) tau_cut_if_due(axis, now);
}

static void on_absence(struct tau_thread *thread, const struct tau_node *node, uint64_t from,
                       uint64_t to) {
  if (!thread->axis && to - from < tau_as_ticks(FIRST_SLICE_NS)) return;
  struct tau_axis *axis = axis_of(thread);
  if (!axis) return;
  tau_paint_absence(axis, node, from, to);
  axis->was_blocked |= node->kind == TAU_OFF_CPU && !(node->flags & TAU_FOR_CORE);
}

static void on_accounted(struct tau_thread *thread, uint64_t now) {
  if (!thread->axis) return;
  thread->axis->was_blocked = false;
  tau_cut_if_due(thread->axis, now);
}

/* A thread gets marks once it has lived for a sample. The main one gets them from its start, as
 * does the queue of a device, which has no samples. */
static void on_marked_call(struct tau_thread *thread, uint64_t now) {
  if (!thread->axis && thread->record->tid > 0 && thread->record->tid != tau_header->pid) return;
  int saved_errno = errno;
  struct tau_axis *axis = axis_of(thread);
  if (axis) {
    tau_add_mark(axis, now);
    tau_cut_if_due(axis, now);
  }
  errno = saved_errno;
}

static void on_part(struct tau_thread *thread) {
  struct tau_axis *axis = axis_of(thread);
  if (!axis) return;
  uint64_t now = tau_now();
  tau_seal_strip(axis, now);
  tau_cut_lasting(axis, now);
}

/* In a large run all ranks but the first get less, so that the whole stays quick to finish. */
static unsigned fraction_for_rank(void) {
  const char *size = NULL, *rank = tau_launcher_rank(&size);
  long times = rank && size && atol(rank) ? atol(size) / RANKS_AT_FULL_SIZE : 1;
  return times < 1 ? 1 : times > SMALLEST_FRACTION ? SMALLEST_FRACTION : (unsigned)times;
}

static void start_process(void) {
  process_bytes = 0;
  enabled = tau_setting_is_on("TAU_SAMPLING", false) && tau_setting_is_on("TAU_TIME_AXIS", true);
  if (!enabled) return;
  tau_marks_calls = true;
  fraction = fraction_for_rank();
  tau_fact("time axis", "1");
}

static void free_thread(struct tau_thread *thread) {
  if (!thread->axis) return;
  tau_free_watches(thread->axis);
  tau_unmap(thread->axis, sizeof *thread->axis);
}

const struct tau_feature tau_feature_axis = {
    .process_start = start_process,
    .thread_free = free_thread,
    .sampled = on_sample,
    .was_absent = on_absence,
    .accounted = on_accounted,
    .mark_call = on_marked_call,
    .part_changed = on_part,
};
