#include "core/tree.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "core/modules.h"
#include "core/store.h"

#define MAX_PATHS 100000 /* per table: 6.4 MB */
#define DEPTH_WHEN_FULL 3
#define MAX_BLOCK ((size_t)64 << 10)

bool tau_marks_calls;

static size_t bucket_count(const struct tau_table *table) {
  return (size_t)1 << (64 - table->shift);
}

void tau_table_init(struct tau_table *table, struct tau_thread_record *thread) {
  table->buckets = table->first_buckets;
  table->shift = 64 - (unsigned)__builtin_ctzl(TAU_LENGTH(table->first_buckets));
  table->thread = thread;
}

void tau_table_free(struct tau_table *table) {
  if (table->buckets != table->first_buckets)
    tau_unmap(table->buckets, bucket_count(table) * sizeof *table->buckets);
}

static void link_node(struct tau_node **buckets, unsigned shift, struct tau_node *node) {
  struct tau_node **bucket = &buckets[tau_hash(node->key, (uintptr_t)node->parent, shift)];
  node->next = *bucket;
  TAU_IN_ORDER();
  *bucket = node;
}

static void grow_buckets(struct tau_table *table) {
  unsigned shift = table->shift - 2;
  struct tau_node **buckets = tau_map(4 * bucket_count(table) * sizeof *buckets);
  if (!buckets) return;
  for (size_t i = 0; i < bucket_count(table); i++)
    for (struct tau_node *node = table->buckets[i], *next; node; node = next) {
      next = node->next;
      link_node(buckets, shift, node);
    }
  tau_table_free(table);
  table->buckets = buckets;
  table->shift = shift;
}

/* Blocks start small and grow with the table, so that many short threads stay cheap. */
static struct tau_node *allocate(struct tau_table *table, size_t size) {
  if ((size_t)(table->end - table->free) < size) {
    size_t wanted = (table->count + 8) * TAU_SLOT;
    struct tau_thread_block *nodes =
        tau_store_block(TAU_BLOCK_NODES, wanted < MAX_BLOCK ? wanted : MAX_BLOCK);
    if (!nodes) return NULL;
    nodes->thread = table->thread;
    *(table->last_block ? &table->last_block->next : &table->first_block) = nodes;
    table->last_block = nodes;
    table->free = (char *)nodes + TAU_SLOT;
    table->end = (char *)nodes + nodes->block.size;
  }
  table->free += size;
  return (struct tau_node *)(table->free - size);
}

static struct tau_node *add(struct tau_table *table, struct tau_node like) {
  struct tau_node *node =
      allocate(table, like.kind == TAU_EVENT || like.kind == TAU_COUNTS ? 2 * TAU_SLOT : TAU_SLOT);
  if (!node) return NULL;
  memcpy(node, &like, offsetof(struct tau_node, kind));
  node->flags = like.flags;
  node->module = like.module;
  node->depth = like.parent ? like.parent->depth + 1 : 0;
  node->mark_level = tau_marks_calls && like.totals;
  __atomic_store_n(&node->kind, like.kind, __ATOMIC_RELEASE); /* See tau_store_each_node. */
  link_node(table->buckets, table->shift, node);
  if (++table->count > bucket_count(table) / 2) grow_buckets(table);
  return node;
}

static struct tau_node describe(enum tau_node_kind kind, uintptr_t key) {
  struct tau_node node = {.key = key, .kind = kind, .address = key};
  if (kind == TAU_LIBRARY || kind == TAU_EVENT || kind == TAU_NAMED) {
    node.address = tau_store_name((const char *)key);
  } else if (key) {
    const struct tau_module *module = tau_module_at(key);
    node.module = module ? module->id : 0;
  }
  return node;
}

struct tau_node *tau_totals(struct tau_table *table, enum tau_node_kind kind, uintptr_t key) {
  struct tau_node *totals = tau_find(table, NULL, key);
  return totals ? totals : add(table, describe(kind, key));
}

struct tau_node *tau_add_root(struct tau_table *table, uintptr_t start_routine) {
  struct tau_node root = describe(TAU_ROOT, start_routine);
  root.key = TAU_ROOT;
  return add(table, root);
}

struct tau_node *tau_marker(struct tau_table *table, struct tau_node *parent,
                            enum tau_node_kind kind) {
  struct tau_node *node = tau_find(table, parent, kind);
  return node ? node : add(table, (struct tau_node){.key = kind, .parent = parent, .kind = kind});
}

struct tau_node *tau_core_wait(struct tau_table *table, struct tau_node *parent) {
  struct tau_node like = {.key = TAU_OFF_CPU | TAU_FOR_CORE << 8,
                          .parent = parent,
                          .kind = TAU_OFF_CPU,
                          .flags = TAU_FOR_CORE};
  struct tau_node *node = tau_find(table, parent, like.key);
  return node ? node : add(table, like);
}

/* Where a new child of `parent` may go. */
static struct tau_node *within_limits(struct tau_table *table, struct tau_node *parent) {
  if (parent->kind == TAU_FOLDED) return parent;
  if (parent->flags & TAU_BELOW_FOLD) return parent->parent;
  uint32_t limit = table->count < MAX_PATHS ? TAU_MAX_DEPTH : DEPTH_WHEN_FULL;
  if (parent->depth < limit) return parent;
  while (parent->depth > limit) parent = parent->parent;
  return parent->kind == TAU_FOLDED ? parent : tau_marker(table, parent, TAU_FOLDED);
}

/* A script's frames share their label with each other, and with the timer of that name. */
static struct tau_node *add_child(struct tau_table *table, struct tau_node *parent,
                                  enum tau_node_kind kind, uintptr_t address, uintptr_t key) {
  if (!(parent = within_limits(table, parent))) return NULL;
  struct tau_node *node = tau_find(table, parent, key), *totals = NULL;
  if (node) return node;
  if (kind == TAU_SCRIPT) address &= ((uintptr_t)1 << TAU_LINE_SHIFT) - 1;
  if (kind != TAU_FRAME &&
      !(totals = tau_totals(table, kind == TAU_SCRIPT ? TAU_NAMED : kind, address)))
    return NULL;
  struct tau_node like = totals ? *totals : describe(kind, address);
  return add(table, (struct tau_node){.key = key,
                                      .parent = parent,
                                      .totals = totals,
                                      .address = like.address,
                                      .kind = kind,
                                      .flags = parent->kind == TAU_FOLDED ? TAU_BELOW_FOLD : 0,
                                      .module = like.module});
}

struct tau_node *tau_child(struct tau_table *table, struct tau_node *parent,
                           enum tau_node_kind kind, uintptr_t address) {
  /* The same address can be both a timer and a frame below one parent. */
  uintptr_t key = kind == TAU_FRAME || kind == TAU_SCRIPT ? ~address : address;
  struct tau_node *node = parent ? tau_find(table, parent, key) : NULL;
  if (node || !parent) return node;
  int saved_errno = errno;
  node = add_child(table, parent, kind, address, key);
  errno = saved_errno;
  return node;
}

struct tau_node *tau_script_frame(struct tau_table *table, struct tau_node *parent,
                                  const char *label, int line) {
  uintptr_t top = line > 0 && line <= UINT16_MAX ? (uintptr_t)line << TAU_LINE_SHIFT : 0;
  return tau_child(table, parent, TAU_SCRIPT, (uintptr_t)label | top);
}

struct tau_node *tau_copy_path(struct tau_table *table, const struct tau_node *node) {
  if (!node->parent) return table->thread->root;
  struct tau_node *parent = tau_copy_path(table, node->parent);
  if (parent && (node->kind == TAU_FOLDED || node->kind == TAU_CUT))
    return tau_marker(table, parent, node->kind);
  bool is_frame = node->kind == TAU_FRAME || node->kind == TAU_SCRIPT;
  return node->key ? tau_child(table, parent, node->kind, is_frame ? ~node->key : node->key)
                   : parent;
}

struct tau_event *tau_event(struct tau_table *table, struct tau_node *parent, const char *name,
                            int peer) {
  if (!parent) return NULL;
  uintptr_t key = ((uintptr_t)name ^ (uintptr_t)(peer + 1) << 40) | (uintptr_t)1 << 63;
  struct tau_node *node = tau_find(table, parent, key);
  if (node) return (struct tau_event *)node;
  struct tau_node *named = tau_totals(table, TAU_EVENT, (uintptr_t)name);
  if (!named) return NULL;
  struct tau_event *event = (struct tau_event *)add(
      table, (struct tau_node){
                 .key = key, .parent = parent, .address = named->address, .kind = TAU_EVENT});
  if (event) event->peer = peer;
  return event;
}
