/* A program can ask whether it has MPI by a weak reference to MPI_Init, which the loader binds to
 * our wrapper. dlsym does not find our wrappers (see taucmd/toolchain/borrowed_names.py), so it
 * tells what such a reference would have been without us. Those that would have been null are made
 * so. */
#include "core/dynamic_symbols.h"

#ifndef TAU_STATIC
#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

extern TAU_HIDDEN const char __ehdr_start[], _etext[]; /* the linker's bounds of our own code */

/* The loader protects the whole pages of one segment, once it has relocated them. */
static bool is_protected(const struct dl_phdr_info *object, uintptr_t page, uintptr_t page_size) {
  for (const ElfW(Phdr) *s = object->dlpi_phdr; s < object->dlpi_phdr + object->dlpi_phnum; s++) {
    uintptr_t start = object->dlpi_addr + s->p_vaddr;
    if (s->p_type == PT_GNU_RELRO)
      return page >= (start & -page_size) && page + page_size <= start + s->p_memsz;
  }
  return false;
}

static void clear(const struct dl_phdr_info *object, const char **slot) {
  uintptr_t size = (uintptr_t)getpagesize(), page = (uintptr_t)slot & -size;
  if (!is_protected(object, page, size)) {
    if (tau_segment_at(object, slot)->p_flags & PF_W) *slot = NULL;
  } else if (mprotect((void *)page, size, PROT_READ | PROT_WRITE) == 0) {
    *slot = NULL;
    mprotect((void *)page, size, PROT_READ);
  }
}

static int correct_object(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size, (void)unused;
  struct tau_symbols symbols = tau_symbols_of(object);
  struct tau_relocations relocations = tau_data_relocations_of(object);
  for (size_t i = 0; symbols.table && i < relocations.count; i++) {
    const ElfW(Sym) *symbol = &symbols.table[ELF64_R_SYM(relocations.table[i].r_info)];
    if (ELF64_ST_BIND(symbol->st_info) != STB_WEAK || symbol->st_shndx != SHN_UNDEF) continue;
    const char **slot = (const char **)(object->dlpi_addr + relocations.table[i].r_offset);
    if (*slot >= __ehdr_start && *slot < _etext &&
        !dlsym(RTLD_DEFAULT, symbols.names + symbol->st_name))
      clear(object, slot);
  }
  return 0;
}

__attribute__((constructor(101))) static void correct_weak_references(void) {
  int saved_errno = errno;
  dl_iterate_phdr(correct_object, NULL);
  dlerror(); /* Our failed lookups are none of the program's business. */
  errno = saved_errno;
}
#endif
