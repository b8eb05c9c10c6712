/* Slices: now and then, a reading of each timer, event and counter that has changed. Readings are
 * running totals, so two slices become one by dropping those that a later one replaces. */
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "axis/axis.h"
#include "core/clock.h"
#include "core/store.h"

#define NS_FOR_EACH_WATCH 10000 /* between cuts; reading one takes a thousandth of that */
#define RESIDENT_PERIOD_NS 20000000
#define MOST_LASTING_CUTS 16
#define FEWEST_SLICES 4 /* With room for fewer, none are cut. */
#define DROPPED UINT32_MAX

static struct tau_reading *reading_at(const struct tau_axis *axis, size_t index) {
  return tau_item(axis, TAU_SLICES, index);
}

void tau_free_watches(struct tau_axis *axis) {
  if (axis->watches) tau_unmap(axis->watches, axis->watch_room * sizeof *axis->watches);
}

static bool grow_watches(struct tau_axis *axis) {
  size_t room = axis->watch_room ? 4 * axis->watch_room : 128;
  size_t most = (size_t)axis->series[TAU_SLICES].most * TAU_PIECE_ITEMS;
  struct tau_watch *watches = axis->watch_count < most ? tau_map(room * sizeof *watches) : NULL;
  if (!watches) return false;
  if (axis->watches) memcpy(watches, axis->watches, axis->watch_count * sizeof *watches);
  tau_free_watches(axis);
  axis->watches = watches;
  axis->watch_room = room;
  return true;
}

static void watch(struct tau_axis *axis, const void *value, const struct tau_node *node) {
  if (axis->watch_count == axis->watch_room && !grow_watches(axis)) {
    axis->has_too_many_values = true;
    return;
  }
  uint32_t word = (uint32_t)(((const char *)value - (const char *)tau_header) / sizeof(uint64_t));
  size_t at = axis->watch_count++;
  for (; at && axis->watches[at - 1].word > word; at--) axis->watches[at] = axis->watches[at - 1];
  axis->watches[at] = (struct tau_watch){.word = word, .node = node};
}

/* Samples are on the strip, and a function's totals follow from its paths. */
static void watch_node(struct tau_axis *axis, const struct tau_node *node) {
  if (node->kind == TAU_COUNTS) {
    const struct tau_counts *counts = (const struct tau_counts *)node;
    for (size_t i = 0; i < TAU_MAX_COUNTERS; i++) watch(axis, &counts->values[i], NULL);
  } else if (node->kind == TAU_EVENT) {
    if (node->parent) watch(axis, &((const struct tau_event *)node)->sum, node);
  } else if (node->kind == TAU_ROOT || node->kind == TAU_OFF_CPU ||
             (node->totals && node->kind != TAU_SCRIPT)) {
    watch(axis, &node->ticks, node);
  }
}

static void watch_new_nodes(struct tau_axis *axis, const struct tau_table *table,
                            struct tau_cursor *cursor) {
  if (!cursor->block) *cursor = (struct tau_cursor){table->first_block, TAU_SLOT};
  while (cursor->block && !axis->has_too_many_values) {
    const struct tau_node *node = (const void *)((const char *)cursor->block + cursor->offset);
    if (cursor->offset < cursor->block->block.size && node->kind) {
      watch_node(axis, node);
      cursor->offset +=
          node->kind == TAU_EVENT || node->kind == TAU_COUNTS ? 2 * TAU_SLOT : TAU_SLOT;
    } else if (cursor->block->next) {
      *cursor = (struct tau_cursor){cursor->block->next, TAU_SLOT};
    } else {
      return;
    }
  }
}

static struct tau_watch *watch_of(const struct tau_axis *axis, uint32_t word) {
  size_t low = 0, high = axis->watch_count;
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    *(axis->watches[middle].word <= word ? &low : &high) = middle;
  }
  return &axis->watches[low];
}

/* From the latest slice back, joins each one that is now too short to the one before it. */
static void drop_replaced(struct tau_axis *axis) {
  for (size_t i = 0; i < axis->watch_count; i++) axis->watches[i].slice = 0;
  struct tau_reading *end = NULL;
  uint32_t slice = 0;
  for (size_t i = axis->record->counts[TAU_SLICES]; i-- > 0;) {
    struct tau_reading *reading = reading_at(axis, i);
    if (reading->word > TAU_LASTING_SLICE_END) {
      struct tau_watch *watched = watch_of(axis, reading->word);
      if (watched->slice == slice) reading->word = DROPPED;
      watched->slice = slice;
    } else if (end && reading->word == TAU_SLICE_END &&
               end->value - reading->value < axis->slice_ticks) {
      if (reading->calls > end->calls) end->calls = reading->calls;
      reading->word = DROPPED;
    } else {
      end = reading;
      slice++;
    }
  }
}

static void thin_out(struct tau_axis *axis) {
  axis->slice_ticks += axis->slice_ticks / 2;
  tau_begin_thinning(axis, TAU_SLICES);
  drop_replaced(axis);
  size_t kept = 0;
  for (size_t i = 0; i < axis->record->counts[TAU_SLICES]; i++)
    if (reading_at(axis, i)->word != DROPPED) *reading_at(axis, kept++) = *reading_at(axis, i);
  tau_end_thinning(axis, TAU_SLICES, kept);
}

/* For one more slice, in which every value may have changed. */
static bool make_room(struct tau_axis *axis, uint64_t now) {
  const uint32_t *count = &axis->record->counts[TAU_SLICES];
  size_t needed = axis->watch_count + 1;
  if (tau_make_room(axis, TAU_SLICES, *count + needed)) return true;
  size_t room = tau_room(axis, TAU_SLICES);
  while (needed * FEWEST_SLICES <= room && *count + needed > room - room / 8 &&
         axis->slice_ticks < now - axis->thread->record->start_ticks)
    thin_out(axis);
  return *count + needed <= room;
}

static uint32_t resident_kilobytes(struct tau_axis *axis, uint64_t now) {
  char text[128];
  if (!axis->is_main || now - axis->last_resident < tau_as_ticks(RESIDENT_PERIOD_NS)) return 0;
  axis->last_resident = now;
  const char *pages =
      tau_read_file("/proc/self/statm", text, sizeof text) ? strchr(text, ' ') : NULL;
  uint64_t kilobytes = pages ? strtoull(pages, NULL, 10) * (getauxval(AT_PAGESZ) >> 10) : 0;
  return kilobytes < UINT32_MAX ? (uint32_t)kilobytes : UINT32_MAX;
}

static void cut(struct tau_axis *axis, uint64_t now, uint32_t ending) {
  const struct tau_thread_record *record = axis->thread->record;
  if (now < record->last_ticks) now = record->last_ticks;
  if (now <= axis->last_cut) return;
  axis->last_cut = now;
  if (!axis->watch_count) watch(axis, &record->stray_wait_ticks, NULL);
  watch_new_nodes(axis, &axis->thread->timers, &axis->in_timers);
  watch_new_nodes(axis, &axis->thread->samples, &axis->in_samples);
  if (axis->has_too_many_values || !make_room(axis, now)) return;
  size_t count = axis->record->counts[TAU_SLICES];
  for (struct tau_watch *each = axis->watches; each < axis->watches + axis->watch_count; each++) {
    uint64_t calls = each->node ? each->node->calls : 0, value;
    memcpy(&value, (const uint64_t *)tau_header + each->word, sizeof value);
    if (each->node == record->current) value += now - record->last_ticks;
    if (calls == each->calls && value == each->value) continue;
    each->calls = calls;
    each->value = value;
    *reading_at(axis, count++) = (struct tau_reading){each->word, (uint32_t)calls, value};
  }
  *reading_at(axis, count++) = (struct tau_reading){ending, resident_kilobytes(axis, now), now};
  TAU_IN_ORDER();
  axis->record->counts[TAU_SLICES] = (uint32_t)count;
}

void tau_cut_if_due(struct tau_axis *axis, uint64_t now) {
  uint64_t affordable = tau_as_ticks(axis->watch_count * NS_FOR_EACH_WATCH);
  if (now >= axis->last_cut + axis->slice_ticks && now >= axis->last_cut + affordable)
    cut(axis, now, TAU_SLICE_END);
}

void tau_cut_lasting(struct tau_axis *axis, uint64_t now) {
  cut(axis, now, axis->lasting_cuts++ < MOST_LASTING_CUTS ? TAU_LASTING_SLICE_END : TAU_SLICE_END);
}
