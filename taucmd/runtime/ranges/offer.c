/* Kokkos, NVTX and ITT each load the tool that a variable names. See offers/offers.h. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/dynamic_symbols.h"
#include "core/store.h"
#include "core/thread.h"
#include "offers/offers.h"
#include "ranges/ranges.h"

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
  bool has_tool = tau_variable(name) || tau_variable("KOKKOS_PROFILE_LIBRARY") ||
                  command_line_has("-kokkos-tools-lib");
  if (leaves_to_other_tool("other tool:Kokkos", has_tool)) return false;
  if (!asker_has(name, is_older_name ? "KokkosP: Library Loaded" : "kokkos-tools is disabled"))
    return true;
  tau_fact("silent kokkos", "");
  return false;
}

static bool suits_nvtx(const char *name) {
  if (!tau_follows_ranges()) return false;
  bool has_tool = tau_variable(name) || dlsym(RTLD_DEFAULT, "InitializeInjectionNvtx2Preinject");
  dlerror(); /* Our failed lookups are none of the program's business. */
  return !leaves_to_other_tool("other tool:NVTX", has_tool);
}

/* OpenMP's runtime and TBB have ITT too, for their own workings. TBB's allocator asks from inside
 * malloc, so the runtime is not started for them. */
static bool suits_itt(const char *name) {
  if (asker_has(name, "KMP_AFFINITY") || asker_has(name, "TBB_VERSION")) return false;
  return tau_follows_ranges() && !leaves_to_other_tool("other tool:ITT", tau_variable(name));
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

void tau_offer_range_tool(const char *name, char **value) {
  bool may_be_wanted = *name == 'K' || *name == 'N' || *name == 'I';
  if (may_be_wanted && is_wanted(name)) *value = tool_path();
}
