#include "core/modules.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/store.h"

#define MAX_MODULES 2048
#define MAX_SEGMENTS 32

atomic_uint tau_module_generation;

static struct tau_module modules[MAX_MODULES];
static atomic_size_t module_count;
static struct tau_lock lock; /* guards adding a module, and the buffers below */
static char maps_text[2 * PATH_MAX];
static Elf64_Phdr segments[MAX_SEGMENTS];

struct mapping {
  uintptr_t start, end, offset;
  const char *path; /* points into maps_text */
};

static uintptr_t parse_hex(char **text) {
  uintptr_t value = 0;
  for (char c; (c = *(*text)++) != ' ' && c != '-';)
    value = value * 16 + (uintptr_t)(c <= '9' ? c - '0' : c - 'a' + 10);
  return value;
}

/* A line reads: start-end permissions offset device inode path */
static bool is_code_at(char *line, uintptr_t address, struct mapping *mapping) {
  mapping->start = parse_hex(&line);
  mapping->end = parse_hex(&line);
  if (address < mapping->start || address >= mapping->end || line[2] != 'x') return false;
  line += sizeof "r-xp";
  mapping->offset = parse_hex(&line);
  mapping->path = line + strcspn(line, "/[");
  return true;
}

static bool search_maps(int fd, uintptr_t address, struct mapping *mapping) {
  size_t kept = 0;
  for (long count;
       (count = syscall(SYS_read, fd, maps_text + kept, sizeof maps_text - kept)) > 0;) {
    char *line = maps_text, *end = maps_text + kept + count;
    for (char *newline; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
      *newline = '\0';
      if (is_code_at(line, address, mapping)) return true;
    }
    kept = (size_t)(end - line);
    memmove(maps_text, line, kept);
  }
  return false;
}

static bool find_mapping(uintptr_t address, struct mapping *mapping) {
  int fd = tau_open("/proc/self/maps", O_RDONLY);
  if (fd < 0) return false;
  bool found = search_maps(fd, address, mapping);
  tau_close(fd);
  return found;
}

/* Fills `segments` from the file, or from `image` for the vDSO, which has none. */
static size_t read_segments(int fd, const uint8_t *image) {
  Elf64_Ehdr header;
  if (image)
    memcpy(&header, image, sizeof header);
  else if (syscall(SYS_pread64, fd, &header, sizeof header, 0) != sizeof header)
    return 0;
  if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MAX_SEGMENTS) return 0;
  size_t size = header.e_phnum * sizeof *segments;
  if (image)
    memcpy(segments, image + header.e_phoff, size);
  else if (syscall(SYS_pread64, fd, segments, size, header.e_phoff) != (long)size)
    return 0;
  return header.e_phnum;
}

static const Elf64_Phdr *loaded_from(size_t count, uintptr_t file_offset) {
  for (const Elf64_Phdr *s = segments; s < segments + count; s++)
    if (s->p_type == PT_LOAD && file_offset - s->p_offset < s->p_filesz) return s;
  return NULL;
}

static void map_tables(struct tau_module *module, size_t count, int fd, const uint8_t *image,
                       uintptr_t bias) {
  const Elf64_Phdr *index = segments, *load;
  while (index < segments + count && index->p_type != PT_GNU_EH_FRAME) index++;
  if (index == segments + count || !(load = loaded_from(count, index->p_offset))) return;
  size_t slack = load->p_offset % (size_t)getpagesize();
  const uint8_t *pages = image ? image + load->p_offset - slack
                               : tau_mmap(NULL, load->p_filesz + slack, PROT_READ, MAP_PRIVATE, fd,
                                          (off_t)(load->p_offset - slack));
  if (pages == MAP_FAILED) return;
  module->tables = pages + slack;
  module->tables_end = module->tables + load->p_filesz;
  module->eh_frame_hdr = module->tables + (index->p_offset - load->p_offset);
  module->tables_shift = bias + load->p_vaddr - (uintptr_t)module->tables;
}

static void record(const struct tau_module *module, const char *path, int fd, uintptr_t bias) {
  struct tau_module_record *entry =
      tau_store_block(TAU_BLOCK_MODULE, sizeof *entry + strlen(path) + 1);
  if (!entry) return;
  struct stat file;
  if (fd >= 0 && fstat(fd, &file) == 0) {
    entry->file_size = (uint64_t)file.st_size;
    entry->file_mtime_ns = (uint64_t)(file.st_mtim.tv_sec * 1000000000 + file.st_mtim.tv_nsec);
  }
  entry->bias = bias;
  strcpy(entry->path, path);
  TAU_IN_ORDER();
  entry->id = module->id;
}

/* The executable can still be opened after a rebuild has replaced it. */
static int open_mapped(const char *path) {
  static char executable[PATH_MAX];
  int fd = tau_open(path, O_RDONLY);
  ssize_t length = fd < 0 ? readlink("/proc/self/exe", executable, sizeof executable - 1) : -1;
  if (length < 0) return fd;
  executable[length] = '\0';
  return strcmp(path, executable) == 0 ? tau_open("/proc/self/exe", O_RDONLY) : -1;
}

static void describe(struct tau_module *module, const struct mapping *mapping, uintptr_t address) {
  const uint8_t *image = strcmp(mapping->path, "[vdso]") ? NULL : (uint8_t *)mapping->start;
  int fd = mapping->path[0] == '/' ? open_mapped(mapping->path) : -1;
  size_t count = read_segments(fd, image);
  uintptr_t file_offset = address - mapping->start + mapping->offset, bias = mapping->start;
  const Elf64_Phdr *code = loaded_from(count, file_offset);
  module->start = mapping->start;
  module->end = mapping->end;
  if (code) {
    /* The whole segment: patching a call splits its mapping in three. */
    module->start = address - (file_offset - code->p_offset);
    module->end = module->start + code->p_filesz;
    bias = module->start - code->p_vaddr;
    map_tables(module, count, fd, image, bias);
  }
  record(module, mapping->path, fd, bias);
  if (fd >= 0) tau_close(fd);
}

static struct tau_module *find_known(uintptr_t address) {
  for (struct tau_module *m = modules, *end = modules + module_count; m < end; m++)
    if (address >= m->start && address < m->end && m->loaded) return m;
  return NULL;
}

const struct tau_module *tau_module_at(uintptr_t address) {
  struct tau_module *module = find_known(address);
  if (module || module_count == MAX_MODULES) return module;
  int saved_errno = errno;
  struct mapping mapping;
  tau_lock(&lock);
  if (!(module = find_known(address)) && module_count < MAX_MODULES &&
      find_mapping(address, &mapping)) {
    module = &modules[module_count];
    *module = (struct tau_module){.id = (uint16_t)(module_count + 1), .loaded = true};
    describe(module, &mapping, address);
    module_count++;
  }
  tau_unlock(&lock);
  errno = saved_errno;
  return module;
}

void tau_modules_forget(void) {
  lock.held = false;
  module_count = 0;
}

#ifndef TAU_STATIC
/* The next library may get the same addresses; its calls must not match the old one's nodes. */
static void retire_if_unloaded(struct tau_node *node) {
  if (node->module && node->parent && !modules[node->module - 1].loaded) node->key = 0;
  if (node->totals && !node->key) node->totals->key = 0;
}

static void notice_unloading(void) {
  bool any = false;
  uintptr_t page = (uintptr_t)getpagesize();
  for (struct tau_module *m = modules, *end = modules + module_count; m < end; m++)
    if (m->loaded && syscall(SYS_msync, m->start & -page, page, MS_ASYNC) != 0 && errno == ENOMEM) {
      m->loaded = false;
      any = true;
    }
  if (!any) return;
  tau_module_generation++;
  tau_store_each_node(retire_if_unloaded);
}

TAU_DECLARE_WRAP(dlclose);
int dlclose(void *handle) {
  int result = TAU_REAL(dlclose)(handle), saved_errno = errno;
  if (tau_header) notice_unloading();
  errno = saved_errno;
  return result;
}
#endif
