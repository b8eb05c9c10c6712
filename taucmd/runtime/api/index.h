/* What the API remembers by a key, for as long as the process lives. Finding takes no lock. */
#ifndef TAU_INDEX_H
#define TAU_INDEX_H

#include "core/base.h"

enum tau_index { TAU_ATTRIBUTES, TAU_MAPPINGS, TAU_TASKS, TAU_NOTES, TAU_CONTEXTS };

/* NULL if the key has no value. */
void *tau_index_find(enum tau_index index, uintptr_t key);

/* The key's value, which becomes a copy of `first` if it has none. NULL once memory is used up. */
void *tau_index_keep(enum tau_index index, uintptr_t key, const void *first, size_t size);

void tau_index_each(enum tau_index index, void (*visit)(void *value));

void tau_index_after_fork(void);

#endif
