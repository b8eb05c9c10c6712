/* The raw data file, mapped into memory. All but open and close are safe in a signal handler. */
#ifndef TAU_STORE_H
#define TAU_STORE_H

#include "core/base.h"
#include "core/format.h"

extern TAU_HIDDEN struct tau_header *tau_header;

/* Starts a new file in `folder`. After fork, this leaves the parent's file to the parent. */
bool tau_store_open(const char *folder);

/* Stamps the end time, and makes the file whole for other hosts. Recording may go on. */
void tau_store_close(void);

/* Makes what has been recorded so far reach the disk, and so other hosts. */
void tau_store_flush(void);

/* Writes what has been recorded so far to a new file. */
bool tau_store_copy(const char *copy);

const char *tau_store_path(void);

/* Reserves a part of a file on its disk, and maps it: at `address`, if that is not NULL. */
void *tau_map_file(const char *file, void *address, size_t offset, size_t length);

/* A zeroed block of at least `size` bytes, its header included; NULL once the store is full. */
void *tau_store_block(enum tau_block_kind kind, size_t size);

void tau_store_each_node(void (*visit)(struct tau_node *));

/* Copies a name into the store, and returns its block. */
uintptr_t tau_store_name(const char *name);

/* Records a fact about this process. A later value replaces an earlier one. */
TAU_EXPORT void tau_fact(const char *key, const char *value);
TAU_EXPORT void tau_withdraw_fact(const char *key);
TAU_EXPORT void tau_fact_number(const char *key, uint64_t value);
TAU_EXPORT void tau_fact_now(const char *key);

#endif
