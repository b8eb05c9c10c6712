#include "memory/dynamic_symbols.h"

#include <string.h>

const ElfW(Phdr) * tau_segment_at(const struct dl_phdr_info *object, const void *address) {
  for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++)
    if (s->p_type == PT_LOAD && (uintptr_t)address - object->dlpi_addr - s->p_vaddr < s->p_memsz)
      return s;
  return NULL;
}

/* Where the loader could write, it has made these addresses absolute. */
static void *table_of(const struct dl_phdr_info *object, const ElfW(Dyn) * entry, long tag) {
  while (entry->d_tag != DT_NULL && entry->d_tag != tag) entry++;
  if (entry->d_tag == DT_NULL) return NULL;
  char *address = (char *)entry->d_un.d_ptr;
  return tau_segment_at(object, address) ? address : address + object->dlpi_addr;
}

/* GNU's hash table does not say how many symbols there are. They end with its last chain. */
static size_t count_by_gnu_hash(const uint32_t *header) {
  uint32_t bucket_count = header[0], first_hashed = header[1], last = 0;
  const uint32_t *buckets = (const uint32_t *)((const ElfW(Addr) *)(header + 4) + header[2]);
  const uint32_t *chains = buckets + bucket_count;
  for (uint32_t i = 0; i < bucket_count; i++)
    if (buckets[i] > last) last = buckets[i];
  if (!last) return first_hashed;
  while (!(chains[last - first_hashed] & 1)) last++;
  return last + 1;
}

/* An object that exports nothing has an empty hash table. What it imports is in its relocations. */
static size_t count_by_relocations(const struct dl_phdr_info *object, const ElfW(Dyn) * dynamic,
                                   long table_tag, long size_tag) {
  const ElfW(Rela) *relocations = table_of(object, dynamic, table_tag);
  size_t size = 0, count = 0;
  for (const ElfW(Dyn) *entry = dynamic; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == size_tag) size = entry->d_un.d_val;
  for (size_t i = 0; relocations && i < size / sizeof *relocations; i++)
    if (ELF64_R_SYM(relocations[i].r_info) >= count) count = ELF64_R_SYM(relocations[i].r_info) + 1;
  return count;
}

static size_t count_symbols(const struct dl_phdr_info *object, const ElfW(Dyn) * dynamic) {
  const uint32_t *hash = table_of(object, dynamic, DT_HASH);
  const uint32_t *gnu_hash = table_of(object, dynamic, DT_GNU_HASH);
  size_t count = gnu_hash ? count_by_gnu_hash(gnu_hash) : hash ? hash[1] : 0;
  if (count > 1) return count;
  size_t calls = count_by_relocations(object, dynamic, DT_JMPREL, DT_PLTRELSZ);
  size_t others = count_by_relocations(object, dynamic, DT_RELA, DT_RELASZ);
  return calls > others ? calls : others;
}

struct tau_symbols tau_symbols_of(const struct dl_phdr_info *object) {
  for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++) {
    if (s->p_type != PT_DYNAMIC) continue;
    const ElfW(Dyn) *dynamic = (const ElfW(Dyn) *)(object->dlpi_addr + s->p_vaddr);
    struct tau_symbols symbols = {table_of(object, dynamic, DT_SYMTAB),
                                  count_symbols(object, dynamic),
                                  table_of(object, dynamic, DT_STRTAB)};
    if (symbols.table && symbols.names) return symbols;
  }
  return (struct tau_symbols){0};
}

ElfW(Sym) * tau_symbol_named(struct tau_symbols symbols, const char *name) {
  for (size_t i = 0; i < symbols.count; i++)
    if (strcmp(symbols.names + symbols.table[i].st_name, name) == 0) return &symbols.table[i];
  return NULL;
}
