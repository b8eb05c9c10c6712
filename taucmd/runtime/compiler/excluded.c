#include "compiler/excluded.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* The file holds these, sorted, as ELF addresses. */
static const struct range {
  uint64_t start, end;
} *ranges;
static size_t count;
static uintptr_t bias;

static int note_bias(struct dl_phdr_info *executable, size_t size, void *unused) {
  (void)size, (void)unused;
  bias = executable->dlpi_addr;
  return 1;
}

void tau_read_exclusions(void) {
  struct stat file;
  char path[PATH_MAX];
  const char *folder = getenv("TAUCMD_RAW");
  if (ranges || !folder || stat("/proc/self/exe", &file) != 0) return;
  snprintf(path, sizeof path, "%s/%lld-%lld.excluded", folder, (long long)file.st_ino,
           (long long)file.st_mtime);
  int fd = tau_open(path, O_RDONLY);
  if (fd < 0) return;
  void *table = fstat(fd, &file)
                    ? MAP_FAILED
                    : tau_mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
  tau_close(fd);
  if (table == MAP_FAILED) return;
  dl_iterate_phdr(note_bias, NULL);
  ranges = table;
  count = (size_t)file.st_size / sizeof *ranges;
}

static int compare(const void *key, const void *entry) {
  const struct range *range = entry;
  return *(const uintptr_t *)key < range->start ? -1 : *(const uintptr_t *)key >= range->end;
}

bool tau_is_excluded(uintptr_t address) {
  address -= bias;
  return count && bsearch(&address, ranges, count, sizeof *ranges, compare);
}
