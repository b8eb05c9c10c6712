/* The gaps between a device's pieces of work, over all its queues. Work is reported when it has
 * ended and in any order, so a gap becomes an event only once it is old. */
#include "device/idle.h"

#include <string.h>

#include "core/clock.h"
#include "core/events.h"
#include "core/floats.h"
#include "core/label.h"

#define MAX_GAPS ((size_t)1 << 16)
#define OLD_NS UINT64_C(30000000000)

void tau_add_seconds(struct tau_thread *lane, struct tau_node *node, const char *label,
                     uint64_t ticks) {
  TAU_KEEP_FLOAT_STATE();
  tau_add_value(lane, node, label, TAU_NO_PEER, (double)ticks * tau_ns_per_tick * 1e-9);
}

static void settle_busy(struct tau_idleness *idleness, uint64_t until) {
  struct tau_thread *lane = idleness->lane;
  idleness->has_events = true;
  if (until <= idleness->settled_until) return;
  tau_add_seconds(lane, lane->frames->node, TAU_EVENT_OF(TAU_EVENT_DEVICE_BUSY),
                  until - idleness->settled_until);
  idleness->settled_until = until;
}

static void settle_first_gap(struct tau_idleness *idleness) {
  const struct tau_gap *gap = &idleness->gaps[idleness->first++];
  struct tau_thread *lane = idleness->lane;
  if (gap->from == gap->to) return;
  settle_busy(idleness, gap->from);
  tau_add_seconds(lane, lane->frames->node, TAU_EVENT_OF(TAU_EVENT_DEVICE_IDLE),
                  gap->to - gap->from);
  tau_blame_host(lane, gap->call, gap->from, gap->to);
  idleness->settled_until = gap->to;
}

/* Leaves room for one more gap. */
static void settle_old_gaps(struct tau_idleness *idleness, uint64_t now) {
  struct tau_gap *gaps = idleness->gaps;
  while (idleness->first < idleness->end && gaps[idleness->first].to + tau_as_ticks(OLD_NS) < now)
    settle_first_gap(idleness);
  if (idleness->end < MAX_GAPS) return;
  while (idleness->first < MAX_GAPS / 2) settle_first_gap(idleness);
  idleness->end -= idleness->first;
  memmove(gaps, gaps + idleness->first, idleness->end * sizeof *gaps);
  idleness->first = 0;
}

static void insert_gap(struct tau_idleness *idleness, size_t at, struct tau_gap gap) {
  struct tau_gap *place = &idleness->gaps[at];
  memmove(place + 1, place, (idleness->end++ - at) * sizeof *place);
  *place = gap;
}

static void fill_gaps(struct tau_idleness *idleness, struct tau_gap work) {
  for (size_t at = idleness->end; at > idleness->first; at--) {
    struct tau_gap *gap = &idleness->gaps[at - 1];
    if (gap->to <= work.from) return;
    if (gap->from >= work.to) continue;
    if (gap->from >= work.from) {
      gap->from = work.to < gap->to ? work.to : gap->to;
      continue;
    }
    if (work.to < gap->to) insert_gap(idleness, at, (struct tau_gap){work.to, gap->to, gap->call});
    *gap = (struct tau_gap){gap->from, work.from, work.call};
    return;
  }
}

void tau_note_busy(struct tau_idleness *idleness, const struct tau_node *call, uint64_t from,
                   uint64_t to) {
  if (!idleness->gaps) {
    if (!(idleness->gaps = tau_map(MAX_GAPS * sizeof *idleness->gaps))) return;
    idleness->settled_until = idleness->busy_until = from;
  }
  settle_old_gaps(idleness, from);
  if (from > idleness->busy_until)
    insert_gap(idleness, idleness->end, (struct tau_gap){idleness->busy_until, from, call});
  else
    fill_gaps(idleness, (struct tau_gap){from, to, call});
  if (!idleness->has_events && from < idleness->settled_until) idleness->settled_until = from;
  if (to > idleness->busy_until) idleness->busy_until = to;
}

void tau_settle_idleness(struct tau_idleness *idleness) {
  while (idleness->first < idleness->end) settle_first_gap(idleness);
  settle_busy(idleness, idleness->busy_until);
}
