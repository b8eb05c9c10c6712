#include "teams/gomp.h"

#ifndef TAU_STATIC /* Then there is one copy, and gomp.c has it. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "core/dynamic_symbols.h"

/* A library that was loaded later, and the copy that the loader bound it to. Never freed. */
struct user {
  struct user *earlier;
  uintptr_t start, end;
  const char *name;
  size_t number; /* in the order of loading */
  struct tau_gomp gomp;
};

static struct tau_gomp at_start; /* what the program was linked with, which all code gets */
static bool has_looked_at_start;
static struct user *_Atomic users;

static void fill(struct tau_gomp *gomp, void *handle) {
#define FIND(name) gomp->name = dlsym(handle, #name);
  TAU_GOMP_ALL(FIND)
}

__attribute__((constructor(101))) static void look_at_start(void) {
  if (has_looked_at_start) return;
  if (dlsym(RTLD_NEXT, "omp_get_thread_num")) fill(&at_start, RTLD_NEXT);
  dlerror(); /* Our failed lookups are none of the program's business. */
  has_looked_at_start = true;
}

/* `user->start` is an address to look for. */
static int describe_holder(struct dl_phdr_info *object, size_t size, void *state) {
  (void)size;
  struct user *user = state;
  const ElfW(Phdr) *segment = tau_segment_at(object, (const void *)user->start);
  if (!segment) {
    user->number++;
    return 0;
  }
  user->start = object->dlpi_addr + segment->p_vaddr;
  user->end = user->start + segment->p_memsz;
  user->name = object->dlpi_name;
  return 1;
}

static struct user holder_of(const void *address) {
  struct user user = {.start = (uintptr_t)address};
  dl_iterate_phdr(describe_holder, &user);
  return user;
}

/* The loader takes a copy that had been loaded for all to see, and else the library's own. The
 * handle is kept, so that neither library is unloaded while we know its addresses. */
static void *scope_of(const struct user *user) {
  void *own = user->name && *user->name ? dlopen(user->name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  void *shared = dlsym(RTLD_NEXT, "omp_get_thread_num");
  if (!own || !dlsym(own, "omp_get_thread_num")) return RTLD_NEXT;
  return shared && holder_of(shared).number < user->number ? RTLD_NEXT : own;
}

static const struct tau_gomp *add_user(const void *caller) {
  static TAU_TLS struct tau_gomp spare; /* for code that is in no library, or without memory */
  int saved_errno = errno;
  struct user found = holder_of(caller), *user = found.end ? malloc(sizeof *user) : NULL;
  fill(&found.gomp, scope_of(&found));
  dlerror();
  errno = saved_errno;
  if (!user) return spare = found.gomp, &spare;
  *user = found;
  user->earlier = users;
  while (!atomic_compare_exchange_weak(&users, &user->earlier, user)) continue;
  return &user->gomp;
}

const struct tau_gomp *tau_gomp_of(const void *caller) {
  if (TAU_UNLIKELY(!has_looked_at_start)) look_at_start();
  if (at_start.omp_get_thread_num) return &at_start;
  for (const struct user *user = users; user; user = user->earlier)
    if ((uintptr_t)caller >= user->start && (uintptr_t)caller < user->end) return &user->gomp;
  return add_user(caller);
}
#endif
