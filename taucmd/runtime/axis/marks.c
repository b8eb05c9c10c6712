/* Marks: when the calls of each timer began and ended. The time steps are found from these.
 *
 * At first every call is marked. When the room runs out, it goes to the timers that can tell the
 * steps. Those that are called in step with each other say the same, so only the first, the last
 * and the longest of them keep their marks. The slower a rhythm is, the more of its calls are kept.
 */
#include "axis/axis.h"
#include "core/store.h"

#define FEWEST_FOR_RHYTHM 4
#define MOST_LEVEL 32

struct tally {
  struct tau_node *node; /* NULL for a free place in the table */
  uint32_t marks;
  struct tau_mark first, last;
  uint64_t ticks;  /* in the marked calls */
  uint64_t period; /* ticks from one call to the next; 0 if it has too few, or has had its turn */
  struct tally *later; /* in the order of their first marks */
};

struct tallies {
  struct tally *table, *first, *last;
  unsigned bits;
};

static struct tau_mark *mark_at(const struct tau_axis *axis, size_t index) {
  return tau_item(axis, TAU_MARKS, index);
}

static struct tau_node *node_of(const struct tau_mark *mark) {
  return (struct tau_node *)((char *)tau_header + (size_t)mark->slot * TAU_SLOT);
}

static void count_mark(struct tallies *tallies, const struct tau_mark *mark) {
  size_t at = tau_hash(mark->slot, 0, 64 - tallies->bits);
  while (tallies->table[at].node && tallies->table[at].node != node_of(mark))
    at = (at + 1) % ((size_t)1 << tallies->bits);
  struct tally *tally = &tallies->table[at];
  if (!tally->node) {
    *tally = (struct tally){.node = node_of(mark), .first = *mark};
    *(tallies->last ? &tallies->last->later : &tallies->first) = tally;
    tallies->last = tally;
  }
  tally->last = *mark;
  tally->ticks += mark->end - mark->start;
  uint32_t calls = mark->number - tally->first.number;
  if (++tally->marks >= FEWEST_FOR_RHYTHM && calls)
    tally->period = (mark->start - tally->first.start) / calls + 1;
}

static bool keep_step(const struct tally *a, const struct tally *b) {
  uint64_t calls = a->node->calls, others = b->node->calls;
  return a == b || (calls <= others + 1 && others <= calls + 1 && a->first.start < b->last.end &&
                    b->first.start < a->last.end);
}

/* Has the timer mark fewer calls, until it has at most `most` marks. Returns how many that is. */
static size_t limit_marks(const struct tally *tally, size_t most) {
  size_t marks = tally->marks;
  uint16_t level = tally->node->mark_level;
  for (; marks > most && marks > 1; marks = (marks + 1) / 2) level++;
  bool is_kept = most >= FEWEST_FOR_RHYTHM && level <= MOST_LEVEL;
  tally->node->mark_level = is_kept ? level : 0;
  return is_kept ? marks : 0;
}

static struct tally *slowest(const struct tallies *tallies) {
  struct tally *found = NULL;
  for (struct tally *each = tallies->first; each; each = each->later)
    if (each->period && (!found || each->period > found->period)) found = each;
  return found;
}

/* Gives a timer, and those that keep step with it, at most `most` marks. Returns how many. */
static size_t give_room(const struct tallies *tallies, const struct tally *leader, size_t most) {
  const struct tally *first = NULL, *last = NULL, *longest = leader;
  for (struct tally *each = tallies->first; each; each = each->later) {
    if (!each->period || !keep_step(leader, each)) continue;
    if (!first) first = each;
    last = each;
    if (each->ticks / each->marks > longest->ticks / longest->marks) longest = each;
  }
  /* One timer with every call says more than two with every other. */
  size_t taken = limit_marks(longest, most);
  for (struct tally *each = tallies->first; each; each = each->later) {
    if (!each->period || !keep_step(leader, each)) continue;
    each->period = 0;
    bool is_kept = (each == first || each == last) && taken + each->marks <= most;
    if (each != longest) taken += limit_marks(each, is_kept ? each->marks : 0);
  }
  return taken;
}

/* Timers with too few calls to have a rhythm may yet get one. The latest are the likeliest to, as a
 * set-up has many that are called once. Returns how many marks they keep. */
static size_t keep_latest_of_few(const struct tallies *tallies, size_t most) {
  size_t marks = 0;
  for (const struct tally *each = tallies->first; each; each = each->later)
    if (!each->period) marks += each->marks;
  for (const struct tally *each = tallies->first; marks > most; each = each->later) {
    if (each->period) continue;
    marks -= each->marks;
    each->node->mark_level = 0;
  }
  return marks;
}

static void share_out(const struct tallies *tallies, size_t room) {
  size_t left = room - room / 8 - keep_latest_of_few(tallies, room / 4);
  for (struct tally *leader; left >= 2 * FEWEST_FOR_RHYTHM && (leader = slowest(tallies));)
    left -= give_room(tallies, leader, left - left / 4);
  for (struct tally *each = tallies->first; each; each = each->later)
    if (each->period) each->node->mark_level = 0;
}

static bool is_still_due(const struct tau_mark *mark) {
  unsigned level = node_of(mark)->mark_level;
  return level && !((mark->number - 1) & ((UINT64_C(1) << (level - 1)) - 1));
}

static void thin_out(struct tau_axis *axis) {
  size_t count = axis->record->counts[TAU_MARKS], kept = 0;
  size_t most = count < axis->thread->timers.count ? count : axis->thread->timers.count;
  struct tallies tallies = {.bits = 65 - (unsigned)__builtin_clzl(most)};
  size_t size = sizeof *tallies.table << tallies.bits;
  if (!(tallies.table = tau_map(size))) return;
  for (size_t i = 0; i < count; i++) count_mark(&tallies, mark_at(axis, i));
  share_out(&tallies, count);
  tau_unmap(tallies.table, size);
  tau_begin_thinning(axis, TAU_MARKS);
  for (size_t i = 0; i < count; i++)
    if (is_still_due(mark_at(axis, i))) *mark_at(axis, kept++) = *mark_at(axis, i);
  tau_end_thinning(axis, TAU_MARKS, kept);
}

void tau_add_mark(struct tau_axis *axis, uint64_t now) {
  const struct tau_frame *timer = axis->thread->top;
  uint32_t *count = &axis->record->counts[TAU_MARKS];
  if (!tau_make_room(axis, TAU_MARKS, *count + 1) && *count) thin_out(axis);
  if (*count == tau_room(axis, TAU_MARKS) || timer->node->calls > UINT32_MAX)
    timer->node->mark_level = 0;
  struct tau_mark mark = {(uint32_t)tau_slot_of(timer->node), (uint32_t)timer->node->calls,
                          timer->start, now};
  if (!is_still_due(&mark)) return;
  *mark_at(axis, *count) = mark;
  TAU_IN_ORDER();
  ++*count;
}
