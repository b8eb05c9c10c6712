#include "core/dynamic_symbols.h"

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

static struct tau_relocations relocations_of(const struct dl_phdr_info *object,
                                             const ElfW(Dyn) * dynamic, long table_tag,
                                             long size_tag) {
  struct tau_relocations found = {table_of(object, dynamic, table_tag), 0};
  for (const ElfW(Dyn) *entry = dynamic; found.table && entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == size_tag) found.count = entry->d_un.d_val / sizeof *found.table;
  return found;
}

/* An object that exports nothing has an empty hash table. What it imports is in its relocations. */
static size_t count_by_relocations(struct tau_relocations relocations) {
  size_t count = 0;
  for (size_t i = 0; i < relocations.count; i++) {
    size_t symbol = ELF64_R_SYM(relocations.table[i].r_info);
    if (symbol >= count) count = symbol + 1;
  }
  return count;
}

static size_t count_symbols(const struct dl_phdr_info *object, const ElfW(Dyn) * dynamic) {
  const uint32_t *hash = table_of(object, dynamic, DT_HASH);
  const uint32_t *gnu_hash = table_of(object, dynamic, DT_GNU_HASH);
  size_t count = gnu_hash ? count_by_gnu_hash(gnu_hash) : hash ? hash[1] : 0;
  if (count > 1) return count;
  size_t calls = count_by_relocations(relocations_of(object, dynamic, DT_JMPREL, DT_PLTRELSZ));
  size_t others = count_by_relocations(relocations_of(object, dynamic, DT_RELA, DT_RELASZ));
  return calls > others ? calls : others;
}

static const ElfW(Dyn) * dynamic_section_of(const struct dl_phdr_info *object) {
  for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++)
    if (s->p_type == PT_DYNAMIC) return (const ElfW(Dyn) *)(object->dlpi_addr + s->p_vaddr);
  return NULL;
}

struct tau_symbols tau_symbols_of(const struct dl_phdr_info *object) {
  const ElfW(Dyn) *dynamic = dynamic_section_of(object);
  if (!dynamic) return (struct tau_symbols){0};
  struct tau_symbols symbols = {table_of(object, dynamic, DT_SYMTAB),
                                count_symbols(object, dynamic),
                                table_of(object, dynamic, DT_STRTAB)};
  return symbols.table && symbols.names ? symbols : (struct tau_symbols){0};
}

struct tau_relocations tau_data_relocations_of(const struct dl_phdr_info *object) {
  const ElfW(Dyn) *dynamic = dynamic_section_of(object);
  return dynamic ? relocations_of(object, dynamic, DT_RELA, DT_RELASZ)
                 : (struct tau_relocations){0};
}

ElfW(Sym) * tau_symbol_named(struct tau_symbols symbols, const char *name) {
  for (size_t i = 0; i < symbols.count; i++)
    if (strcmp(symbols.names + symbols.table[i].st_name, name) == 0) return &symbols.table[i];
  return NULL;
}
