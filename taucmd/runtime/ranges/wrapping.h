/* For the libraries that load no tool, whose own functions are wrapped. features/ranges.py lists
 * those names, so that a program that probes for one does not find ours. */
#ifndef TAU_RANGES_WRAPPING_H
#define TAU_RANGES_WRAPPING_H

#include <dlfcn.h>

#include "ranges/ranges.h"

/* Inside the wrapper `name`: the library's own function. */
#define TAU_WRAPPED(name)                                                                          \
  ({                                                                                               \
    static void *_Atomic real;                                                                     \
    (__typeof__(&name))tau_library_symbol(&real, #name);                                           \
  })

/* A symbol as the library that has `function` sees it, or NULL. The executable may have its own
 * copy of a variable, and Python keeps a library's names out of the global scope. */
static inline void *tau_symbol_beside(const void *function, const char *name) {
  void *found = dlsym(RTLD_DEFAULT, name), *library;
  Dl_info object;
  if (!found && function && dladdr(function, &object) &&
      (library = dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD))) {
    found = dlsym(library, name);
    dlclose(library);
  }
  dlerror(); /* Our failed lookups are none of the program's business. */
  return found;
}

#endif
