/* C++'s operator new and delete. The C++ library's own call malloc and free, and are seen there.
 * Those of an allocator such as jemalloc or tcmalloc do not, and are recorded here.
 *
 * An exception or a new-handler may leave the real operator at any time, so nothing is held or set
 * across that call. A static link has none of this: its C programs would need the C++ library. */
#include "memory/heap.h"

#ifndef TAU_STATIC
#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/dynamic_symbols.h"

/* By their mangled names. std::align_val_t is passed as a size, and std::nothrow_t by address. */
#define NEW_FORMS(X, name)                                                                         \
  X(name##m, (size_t size), (size))                                                                \
  X(name##mRKSt9nothrow_t, (size_t size, void *tag), (size, tag))                                  \
  X(name##mSt11align_val_t, (size_t size, size_t align), (size, align))                            \
  X(name##mSt11align_val_tRKSt9nothrow_t, (size_t size, size_t align, void *tag),                  \
    (size, align, tag))
#define DELETE_FORMS(X, name)                                                                      \
  X(name##Pv, (void *memory), (memory))                                                            \
  X(name##Pvm, (void *memory, size_t size), (memory, size))                                        \
  X(name##PvRKSt9nothrow_t, (void *memory, void *tag), (memory, tag))                              \
  X(name##PvSt11align_val_t, (void *memory, size_t align), (memory, align))                        \
  X(name##PvmSt11align_val_t, (void *memory, size_t size, size_t align), (memory, size, align))    \
  X(name##PvSt11align_val_tRKSt9nothrow_t, (void *memory, size_t align, void *tag),                \
    (memory, align, tag))
#define EACH_NEW(X) NEW_FORMS(X, _Znw) NEW_FORMS(X, _Zna)
#define EACH_DELETE(X) DELETE_FORMS(X, _Zdl) DELETE_FORMS(X, _Zda)

static bool bypasses_malloc;

/* For a library that was bound to us before we could withdraw. The operator's own library is then
 * kept loaded, as the loader would have kept it. */
__attribute__((noinline)) static void *find_operator(void *_Atomic *cache, const char *name) {
  Dl_info owner;
  void *found = tau_library_symbol(cache, name);
  if (found && dladdr(found, &owner)) dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  return found;
}

#define REAL(name)                                                                                 \
  ((__typeof__(&name))(real_##name ? real_##name : find_operator(&real_##name, #name)))

#define DEFINE_NEW(name, parameters, arguments)                                                    \
  static void *_Atomic real_##name;                                                                \
  TAU_EXPORT void *name parameters;                                                                \
  void *name parameters {                                                                          \
    if (!bypasses_malloc) return REAL(name) arguments;                                             \
    tau_last_allocated = NULL;                                                                     \
    void *memory = REAL(name) arguments;                                                           \
    if (memory != tau_last_allocated)                                                              \
      tau_heap_allocated(memory, size, __builtin_frame_address(0));                                \
    TAU_IN_ORDER(); /* No tail call: the path is unwound from this frame. */                       \
    return memory;                                                                                 \
  }

#define DEFINE_DELETE(name, parameters, arguments)                                                 \
  static void *_Atomic real_##name;                                                                \
  TAU_EXPORT void name parameters;                                                                 \
  void name parameters {                                                                           \
    if (bypasses_malloc) tau_heap_freeing(memory, __builtin_frame_address(0));                     \
    REAL(name) arguments;                                                                          \
  }

EACH_NEW(DEFINE_NEW)
EACH_DELETE(DEFINE_DELETE)

#define LIST(name, parameters, arguments) {#name, &real_##name},
static const struct {
  const char *name;
  void *_Atomic *real;
} operators[] = {EACH_NEW(LIST) EACH_DELETE(LIST)};

/* The loader passes over a symbol without a value. */
static void withdraw(const struct dl_phdr_info *runtime, ElfW(Sym) * symbol) {
  const ElfW(Phdr) *segment = symbol ? tau_segment_at(runtime, symbol) : NULL;
  if (!segment) return;
  int access = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
               (segment->p_flags & PF_X ? PROT_EXEC : 0);
  void *page = (void *)((uintptr_t)&symbol->st_value & -(uintptr_t)getpagesize());
  if (mprotect(page, 1, access | PROT_WRITE) != 0) return;
  symbol->st_value = 0;
  mprotect(page, 1, access);
}

/* A program that starts without C++ can load some later, as Python does. Each such library may
 * bring operators of its own, and only the loader knows which belong to which. So ours must not be
 * found. */
static int withdraw_unneeded(struct dl_phdr_info *object, size_t size, void *unused) {
  (void)size, (void)unused;
  if (!tau_segment_at(object, operators)) return 0;
  struct tau_symbols symbols = tau_symbols_of(object);
  for (size_t i = 0; i < TAU_LENGTH(operators); i++)
    if (!*operators[i].real) withdraw(object, tau_symbol_named(symbols, operators[i].name));
  return 1;
}

static void *library_of(void *function) {
  Dl_info info;
  return function && dladdr(function, &info) ? info.dli_fbase : NULL;
}

__attribute__((constructor(101))) static void bind_operators(void) {
  int saved_errno = errno;
  for (size_t i = 0; i < TAU_LENGTH(operators); i++)
    tau_next_symbol(operators[i].real, operators[i].name);
  bypasses_malloc = library_of(real__Znwm) == library_of(dlsym(RTLD_NEXT, "malloc"));
  dl_iterate_phdr(withdraw_unneeded, NULL);
  dlerror(); /* Our failed lookups are none of the program's business. */
  errno = saved_errno;
}
#endif
