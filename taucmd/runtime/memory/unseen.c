#include "memory/unseen.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "core/dynamic_symbols.h"
#include "core/store.h"

#ifdef TAU_STATIC
/* Weak, so that asking for them links nothing in. tcmalloc defines __libc_free too. */
__attribute__((weak)) void __libc_free(void *memory), tc_free(void *memory);
void __real_free(void *memory);

extern const char __executable_start[], etext[]; /* from the linker */

static bool has_own_malloc(bool is_dynamic) {
  volatile uintptr_t in_use = (uintptr_t)__real_free;
  if (is_dynamic) return in_use >= (uintptr_t)__executable_start && in_use < (uintptr_t)etext;
  return in_use != (uintptr_t)__libc_free || tc_free;
}

/* The linker redirects only the calls from one object file to another. */
void tau_note_unseen_allocators(void) {
  bool is_dynamic = getauxval(AT_BASE) != 0;
  if (has_own_malloc(is_dynamic))
    tau_fact("own allocator", program_invocation_short_name);
  else if (is_dynamic)
    tau_fact("shared libraries allocate", "1");
}
#else
/* The functions of jemalloc, tcmalloc, mimalloc and C23 that can give back what malloc gave, and
 * those that only allocate. We must not define them: programs test for them to choose a path. */
static const char *const freeing[] = {"dallocx",
                                      "sdallocx",
                                      "rallocx",
                                      "tc_free",
                                      "tc_free_sized",
                                      "tc_cfree",
                                      "tc_realloc",
                                      "tc_delete",
                                      "tc_delete_sized",
                                      "tc_deletearray",
                                      "tc_deletearray_sized",
                                      "mi_free",
                                      "mi_free_size",
                                      "mi_realloc",
                                      "free_sized",
                                      "free_aligned_sized"};
static const char *const allocating[] = {
    "mallocx", "tc_malloc",   "tc_calloc", "tc_memalign", "tc_posix_memalign",
    "tc_new",  "tc_newarray", "mi_malloc", "mi_calloc",   "mi_zalloc"};

enum finding { OWN_MALLOC, OWN_NEW, FREED_BY, ALLOCATED_BY, FINDINGS };
static const char *const keys[FINDINGS] = {"own allocator", "own new", "unseen free",
                                           "unseen allocation"};
static char findings[FINDINGS][128];

struct search {
  bool past_runtime, past_malloc, past_new;
};

static bool defines(struct tau_symbols symbols, const char *name) {
  const ElfW(Sym) *symbol = tau_symbol_named(symbols, name);
  return symbol && symbol->st_shndx != SHN_UNDEF;
}

static void found(enum finding finding, const char *name) {
  if (!*findings[finding]) strncat(findings[finding], name, sizeof findings[finding] - 1);
}

static int defines_name(struct dl_phdr_info *object, size_t size, void *name) {
  (void)size;
  return defines(tau_symbols_of(object), name);
}

/* A weak reference that nothing defines is only a test for the allocator. */
static void find_imports(struct tau_symbols symbols, enum finding finding, const char *const *names,
                         size_t count) {
  for (size_t i = 0; i < count; i++) {
    const ElfW(Sym) *symbol = tau_symbol_named(symbols, names[i]);
    if (symbol && symbol->st_shndx == SHN_UNDEF && dl_iterate_phdr(defines_name, (void *)names[i]))
      found(finding, names[i]);
  }
}

static bool is_cxx_library(struct tau_symbols symbols) {
  return defines(symbols, "_ZSt15get_new_handlerv") || defines(symbols, "_ZSt17__throw_bad_allocv");
}

/* Objects come in the order in which the loader searches them. */
static int examine(struct dl_phdr_info *object, size_t size, void *state) {
  (void)size;
  struct search *search = state;
  if (tau_segment_at(object, findings)) {
    search->past_runtime = true;
    return 0;
  }
  struct tau_symbols symbols = tau_symbols_of(object);
  const char *name =
      *object->dlpi_name ? basename(object->dlpi_name) : program_invocation_short_name;
  bool has_malloc = defines(symbols, "malloc") || defines(symbols, "free");
  if (has_malloc && !search->past_runtime) found(OWN_MALLOC, name);
  if (!search->past_new && defines(symbols, "_Znwm")) {
    bool is_the_allocator = has_malloc && !search->past_malloc;
    if (!is_the_allocator && !is_cxx_library(symbols)) found(OWN_NEW, name);
    search->past_new = true;
  }
  search->past_malloc |= has_malloc;
  find_imports(symbols, FREED_BY, freeing, TAU_LENGTH(freeing));
  find_imports(symbols, ALLOCATED_BY, allocating, TAU_LENGTH(allocating));
  return 0;
}

static void record_findings(void) {
  for (int i = 0; i < FINDINGS; i++)
    if (*findings[i]) tau_fact(keys[i], findings[i]);
}

/* The child of a fork keeps its parent's findings: it may not get the loader's lock. */
static pid_t searcher;

void tau_note_unseen_allocators(void) {
  if (!searcher) {
    searcher = getpid();
    dl_iterate_phdr(examine, &(struct search){0});
  }
  record_findings();
}

/* For the libraries that were loaded since. It runs just before the process's record is closed. */
__attribute__((destructor(102))) static void search_again(void) {
  if (searcher != getpid()) return;
  dl_iterate_phdr(examine, &(struct search){0});
  record_findings();
}
#endif
