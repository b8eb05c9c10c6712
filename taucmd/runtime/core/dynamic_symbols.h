/* The symbols that the loaded objects export and import, read where the loader has them. Unlike
 * dlsym, this tells who uses a name, and is not misled by an executable's stub for a function. */
#ifndef TAU_DYNAMIC_SYMBOLS_H
#define TAU_DYNAMIC_SYMBOLS_H

#include <link.h>

#include "core/base.h"

struct tau_symbols {
  ElfW(Sym) * table;
  size_t count;
  const char *names;
};

struct tau_symbols tau_symbols_of(const struct dl_phdr_info *object);

/* NULL if the object neither defines nor uses it. */
ElfW(Sym) * tau_symbol_named(struct tau_symbols symbols, const char *name);

struct tau_relocations {
  const ElfW(Rela) * table;
  size_t count;
};

/* Those that the loader applies at once: all but the calls. */
struct tau_relocations tau_data_relocations_of(const struct dl_phdr_info *object);

/* The segment of `object` that has this address, or NULL. */
const ElfW(Phdr) * tau_segment_at(const struct dl_phdr_info *object, const void *address);

#endif
