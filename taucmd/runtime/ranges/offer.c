/* Kokkos, NVTX and ITT each load the tool that a variable names. Ours is offered at the moment that
 * they ask for that variable. The environment stays as it is, a tool that a job script or the
 * program itself has set comes first, and the answer can suit the version that asks. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/dynamic_symbols.h"
#include "core/store.h"
#include "core/thread.h"
#include "ranges/ranges.h"

TAU_DECLARE_WRAP(getenv);

/* An allocator may read its variables before anything can be looked up. */
static char *value_of(const char *name) {
  if (real_getenv) return TAU_REAL(getenv)(name);
  for (char **entry = environ; entry && *entry && *name; entry++) {
    size_t same = 0;
    while (name[same] && name[same] == (*entry)[same]) same++;
    if (!name[same] && (*entry)[same] == '=') return *entry + same + 1;
  }
  return NULL;
}

struct segment {
  const char *inside, *start;
  size_t size;
};

static int find_segment(struct dl_phdr_info *object, size_t size, void *state) {
  (void)size;
  struct segment *wanted = state;
  const ElfW(Phdr) *found = tau_segment_at(object, wanted->inside);
  if (!found) return 0;
  wanted->start = (const char *)(object->dlpi_addr + found->p_vaddr);
  wanted->size = found->p_filesz;
  return 1;
}

/* Whether the library that has the literal `name` also has this text. That tells how it was built.
 * A sanitizer's memmem would object to the gaps between the literals. */
__attribute__((no_sanitize("address"))) static bool asker_has(const char *name, const char *text) {
  struct segment segment = {name, NULL, 0};
  dl_iterate_phdr(find_segment, &segment);
  size_t length = strlen(text);
  for (size_t at = 0; at + length <= segment.size; at++) {
    size_t same = 0;
    while (same < length && segment.start[at + same] == text[same]) same++;
    if (same == length) return true;
  }
  return false;
}

static bool command_line_has(const char *text) {
  size_t size = 1 << 20;
  char *words = tau_map(size);
  if (!words) return true;
  bool has = memmem(words, tau_read_file("/proc/self/cmdline", words, size), text, strlen(text));
  tau_unmap(words, size);
  return has;
}

static bool leaves_to_other_tool(const char *library, bool has_one) {
  if (has_one) tau_fact(library, "");
  return has_one;
}

/* From 3.7 on, Kokkos asks for both names, and warns if the older one is set. Some builds cannot
 * load a tool and say so, and some old ones announce it. */
static bool suits_kokkos(const char *name, bool is_older_name) {
  if (!tau_follows_ranges() || (is_older_name && asker_has(name, "KOKKOS_TOOLS_LIBS")))
    return false;
  bool has_tool =
      value_of(name) || value_of("KOKKOS_PROFILE_LIBRARY") || command_line_has("-kokkos-tools-lib");
  if (leaves_to_other_tool("other tool:Kokkos", has_tool)) return false;
  if (!asker_has(name, is_older_name ? "KokkosP: Library Loaded" : "kokkos-tools is disabled"))
    return true;
  tau_fact("silent kokkos", "");
  return false;
}

static bool suits_nvtx(const char *name) {
  if (!tau_follows_ranges()) return false;
  bool has_tool = value_of(name) || dlsym(RTLD_DEFAULT, "InitializeInjectionNvtx2Preinject");
  dlerror(); /* Our failed lookups are none of the program's business. */
  return !leaves_to_other_tool("other tool:NVTX", has_tool);
}

/* OpenMP's runtime and TBB have ITT too, for their own workings. TBB's allocator asks from inside
 * malloc, so the runtime is not started for them. */
static bool suits_itt(const char *name) {
  if (asker_has(name, "KMP_AFFINITY") || asker_has(name, "TBB_VERSION")) return false;
  return tau_follows_ranges() && !leaves_to_other_tool("other tool:ITT", value_of(name));
}

static bool is_wanted(const char *name) {
  if (strcmp(name, "INTEL_LIBITTNOTIFY64") == 0) return suits_itt(name);
  if (strcmp(name, "KOKKOS_TOOLS_LIBS") == 0) return suits_kokkos(name, false);
  if (strcmp(name, "KOKKOS_PROFILE_LIBRARY") == 0) return suits_kokkos(name, true);
  return strcmp(name, "NVTX_INJECTION64_PATH") == 0 && suits_nvtx(name);
}

/* NULL if it has gone, as Kokkos would complain. */
static char *tool_path(void) {
  static char path[PATH_MAX];
  static struct tau_lock lock;
  char found[PATH_MAX];
  if (access(tau_beside_runtime("libtaucmd-ranges.so", found), R_OK) != 0) return NULL;
  tau_lock(&lock);
  if (!*path) strcpy(path, found);
  tau_unlock(&lock);
  return path;
}

char *TAU_WRAP(getenv)(const char *name) {
  char *value = value_of(name);
  if (*name != 'K' && *name != 'N' && *name != 'I') return value;
  int saved_errno = errno;
  if (is_wanted(name)) value = tool_path();
  errno = saved_errno;
  return value;
}
