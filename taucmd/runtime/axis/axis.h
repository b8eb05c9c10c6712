/* A thread's time axis: when it did what, in bounded space. core/format.h has its records.
 *
 * Every function here is called with the thread's state claimed, and may be in a signal
 * handler. */
#ifndef TAU_AXIS_H
#define TAU_AXIS_H

#include "core/thread.h"

#define TAU_MOST_PIECES 64

/* A series grows a piece at a time, so a short run takes little room. */
struct tau_pieces {
  char *items[TAU_MOST_PIECES];
  unsigned count, most;
};

/* A value of the file that slices have readings of. */
struct tau_watch {
  uint32_t word;
  uint32_t slice; /* for thinning: the last one that was found to have a reading of it */
  const struct tau_node *node; /* whose calls go with it; may be NULL */
  uint64_t calls, value;       /* as last read */
};

/* How far a table's nodes have been looked at for values to watch. */
struct tau_cursor {
  const struct tau_thread_block *block;
  size_t offset;
};

struct tau_axis {
  struct tau_thread *thread;
  struct tau_axis_record *record;
  struct tau_pieces series[TAU_SERIES];
  bool is_main;

  size_t first_unsampled; /* cell */

  uint64_t slice_ticks; /* the least length of a slice */
  uint64_t last_cut, last_resident;
  unsigned lasting_cuts;
  bool was_blocked, put_off_cut; /* since the last sample; at it */
  bool has_too_many_values;
  struct tau_cursor in_timers, in_samples;
  struct tau_watch *watches; /* sorted by word */
  size_t watch_count, watch_room;
};

TAU_INLINE size_t tau_item_size(enum tau_series series) {
  return series == TAU_STRIP    ? sizeof(tau_cell)
         : series == TAU_SLICES ? sizeof(struct tau_reading)
                                : sizeof(struct tau_mark);
}

TAU_INLINE void *tau_item(const struct tau_axis *axis, enum tau_series series, size_t index) {
  return axis->series[series].items[index / TAU_PIECE_ITEMS] +
         index % TAU_PIECE_ITEMS * tau_item_size(series);
}

TAU_INLINE size_t tau_room(const struct tau_axis *axis, enum tau_series series) {
  return (size_t)axis->series[series].count * TAU_PIECE_ITEMS;
}

/* Whether the series has room for so many items, once it has grown as far as it may. */
bool tau_make_room(struct tau_axis *axis, enum tau_series series, size_t count);

void tau_begin_thinning(struct tau_axis *axis, enum tau_series series);
void tau_end_thinning(struct tau_axis *axis, enum tau_series series, size_t count);

/* strip.c */
void tau_paint_sample(struct tau_axis *axis, const struct tau_node *node, uint64_t now);
void tau_paint_absence(struct tau_axis *axis, const struct tau_node *node, uint64_t from,
                       uint64_t to);
/* No later sample stands for any time before now. */
void tau_seal_strip(struct tau_axis *axis, uint64_t now);

/* slices.c. A lasting end of a slice survives thinning. */
void tau_cut_if_due(struct tau_axis *axis, uint64_t now);
void tau_cut_lasting(struct tau_axis *axis, uint64_t now);
void tau_free_watches(struct tau_axis *axis);

/* marks.c. For the innermost timer. */
void tau_add_mark(struct tau_axis *axis, uint64_t now);

#endif
