/* A thread's calling-context tree. Nodes live in the store; a private hash table finds them.
 * A table has one writer: the thread's hooks and its signal handlers each use their own. */
#ifndef TAU_TREE_H
#define TAU_TREE_H

#include "core/base.h"
#include "core/format.h"

#define TAU_MAX_DEPTH 512

struct tau_table {
  struct tau_node **buckets;
  unsigned shift; /* 64 - log2(number of buckets) */
  size_t count;
  char *free, *end; /* what is left of the newest block */
  struct tau_thread_block *first_block, *last_block;
  struct tau_thread_record *thread;
  struct tau_node *first_buckets[128];
};

TAU_INLINE size_t tau_hash(uintptr_t a, uintptr_t b, unsigned shift) {
  return (size_t)((a ^ (b << 7)) * UINT64_C(0x9e3779b97f4a7c15) >> shift);
}

TAU_INLINE struct tau_node *tau_find(struct tau_table *table, struct tau_node *parent,
                                     uintptr_t key) {
  struct tau_node *node = table->buckets[tau_hash(key, (uintptr_t)parent, table->shift)];
  while (node &&
         (atomic_load_explicit(&node->key, memory_order_relaxed) != key || node->parent != parent))
    node = node->next;
  return node;
}

extern TAU_HIDDEN bool tau_marks_calls; /* New timers start with a `mark_level` of 1. */

void tau_table_init(struct tau_table *table, struct tau_thread_record *thread);
void tau_table_free(struct tau_table *table);

/* The rest return NULL when the store is full. */

struct tau_node *tau_add_root(struct tau_table *table, uintptr_t start_routine);

/* The timer or frame `key` below `parent`, made if need be; NULL if `parent` is. The key is a label
 * or a code address, as the kind says. Past the limits on depth and size the node hangs below a
 * TAU_FOLDED marker instead, so that flat totals stay exact. Leaves errno as it was. */
struct tau_node *tau_child(struct tau_table *table, struct tau_node *parent,
                           enum tau_node_kind kind, uintptr_t key);

TAU_EXPORT struct tau_node *tau_script_frame(struct tau_table *table, struct tau_node *parent,
                                             const char *label, int line);

/* The same path as that of a node of another thread. What is read of those never changes. */
struct tau_node *tau_copy_path(struct tau_table *table, const struct tau_node *node);

/* The node without a parent that sums up a timer over all its paths. */
struct tau_node *tau_totals(struct tau_table *table, enum tau_node_kind kind, uintptr_t key);

/* The one TAU_OFF_CPU, TAU_COUNTS, TAU_CUT or TAU_FOLDED child of `parent`. */
TAU_EXPORT struct tau_node *tau_marker(struct tau_table *table, struct tau_node *parent,
                                       enum tau_node_kind kind);

/* The TAU_OFF_CPU child of `parent` that has the flag TAU_FOR_CORE. */
struct tau_node *tau_core_wait(struct tau_table *table, struct tau_node *parent);

#define TAU_NO_PEER (-1)
struct tau_event *tau_event(struct tau_table *table, struct tau_node *parent, const char *name,
                            int peer);

#endif
