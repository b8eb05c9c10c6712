#include "core/store.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/floats.h"
#include "core/region.h"
#include "core/sync.h"

#define BRIEF_LIFE_NS 100000000

struct tau_header *tau_header;

static struct tau_lock lock;
static char path[PATH_MAX];
static struct tau_region region;
static atomic_size_t mapped; /* bytes backed by the file; the rest is private memory */
static bool file_full;       /* the file refused to grow, so `mapped` is final */

/* Passing this limit would send the program SIGXFSZ. */
static bool may_grow_to(size_t size) {
  struct rlimit limit;
  return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

/* Blocks are reserved before they are mapped: a full disk must not raise SIGBUS later. The file
 * is opened anew each time, because the program is free to close descriptors it did not open. */
void *tau_map_file(const char *file, void *address, size_t offset, size_t length) {
  int fd = may_grow_to(offset + length) ? tau_open(file, O_RDWR) : -1;
  if (fd < 0) return NULL;
  int flags = MAP_SHARED | (address ? MAP_FIXED : 0);
  void *memory = posix_fallocate(fd, (off_t)offset, (off_t)length)
                     ? MAP_FAILED
                     : tau_mmap(address, length, PROT_READ | PROT_WRITE, flags, fd, (off_t)offset);
  tau_close(fd);
  return memory == MAP_FAILED ? NULL : memory;
}

static bool map_up_to(size_t size) {
  char *start = (char *)tau_header + mapped;
  if (tau_map_file(path, start, mapped, size - mapped)) return true;
  /* A refused MAP_FIXED may have unmapped the range already. */
  tau_mmap(start, size - mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
           -1, 0);
  return false;
}

static void back_with_file(size_t needed) {
  if (needed <= mapped || file_full) return;
  size_t size = (needed + TAU_REGION_STEP - 1) / TAU_REGION_STEP * TAU_REGION_STEP;
  if (map_up_to(size))
    mapped = size;
  else
    file_full = true;
}

static bool create_file(const char *folder, uint64_t epoch_ns) {
  struct utsname system;
  uname(&system);
  int length = snprintf(path, sizeof path, "%s/%s.%d.%llu.tauraw", folder, system.nodename,
                        (int)getpid(), (unsigned long long)epoch_ns);
  int fd = (size_t)length < sizeof path ? tau_open(path, O_RDWR | O_CREAT | O_EXCL) : -1;
  if (fd >= 0) tau_close(fd);
  return fd >= 0;
}

bool tau_store_open(const char *folder) {
  uint64_t epoch_ns = tau_clock_ns(CLOCK_REALTIME), ticks = tau_now();
  lock.held = file_full = false;
  mapped = 0;
  region = create_file(folder, epoch_ns) ? tau_region_new() : (struct tau_region){0};
  if (!(tau_header = (struct tau_header *)region.start)) return false;
  tau_send_at_death(path);
  back_with_file(sizeof *tau_header);
  *tau_header = (struct tau_header){
      .version = TAU_FORMAT_VERSION,
      .pid = getpid(),
      .base = (uintptr_t)tau_header,
      .used = sizeof *tau_header,
      .start_ticks = ticks,
      .start_epoch_ns = epoch_ns,
      .ns_per_tick = tau_ns_per_tick,
  };
  TAU_IN_ORDER();
  memcpy(tau_header->magic, TAU_MAGIC, sizeof tau_header->magic);
  return true;
}

static bool write_range(const char *file, int flags, size_t done, size_t used) {
  int fd = may_grow_to(used) ? tau_open(file, O_WRONLY | flags) : -1;
  if (fd < 0) return false;
  while (done < used) {
    long count = syscall(SYS_pwrite64, fd, (char *)tau_header + done, used - done, done);
    if (count <= 0) break;
    done += (size_t)count;
  }
  tau_close(fd);
  return done == used;
}

static void write_out(void) {
  TAU_KEEP_FLOAT_STATE();
  tau_lock(&lock);
  tau_header->ns_per_tick = tau_clock_rate();
  if (tau_header->used > mapped) write_range(path, 0, mapped, tau_header->used);
  tau_unlock(&lock);
}

bool tau_store_copy(const char *copy) {
  write_out();
  tau_lock(&lock);
  bool is_whole = write_range(copy, O_CREAT | O_EXCL, 0, tau_header->used);
  tau_unlock(&lock);
  if (!is_whole) unlink(copy);
  return is_whole;
}

void tau_store_flush(void) {
  write_out();
  syscall(SYS_msync, tau_header, mapped, MS_SYNC);
}

/* Waiting for a local disk would cost a script's short commands more than they take to run. */
void tau_store_close(void) {
  tau_header->end_ticks = tau_now();
  bool was_brief = tau_header->end_ticks - tau_header->start_ticks < tau_as_ticks(BRIEF_LIFE_NS);
  if (was_brief && tau_is_local(path))
    write_out();
  else
    tau_store_flush();
}

const char *tau_store_path(void) { return path; }

void *tau_store_block(enum tau_block_kind kind, size_t size) {
  size = (size + TAU_SLOT - 1) / TAU_SLOT * TAU_SLOT;
  struct tau_block *block = NULL;
  tau_lock(&lock);
  size_t start = tau_header->used;
  if (tau_region_grow(&region, start + size)) {
    back_with_file(start + size);
    block = (struct tau_block *)((char *)tau_header + start);
    *block = (struct tau_block){kind, (uint32_t)size};
    TAU_IN_ORDER();
    tau_header->used = start + size;
  }
  tau_unlock(&lock);
  return block;
}

void tau_store_each_node(void (*visit)(struct tau_node *)) {
  tau_lock(&lock);
  char *at = (char *)(tau_header + 1), *end = (char *)tau_header + tau_header->used;
  tau_unlock(&lock);
  for (struct tau_block *block; at < end; at += block->size) {
    block = (struct tau_block *)at;
    if (block->kind != TAU_BLOCK_NODES) continue;
    for (size_t offset = TAU_SLOT; offset < block->size; offset += TAU_SLOT) {
      struct tau_node *node = (struct tau_node *)(at + offset);
      if (__atomic_load_n(&node->kind, __ATOMIC_ACQUIRE)) visit(node);
    }
  }
}

uintptr_t tau_store_name(const char *name) {
  struct tau_block *block = tau_store_block(TAU_BLOCK_NAME, sizeof *block + strlen(name) + 1);
  if (block) strcpy((char *)(block + 1), name);
  return (uintptr_t)block;
}

void tau_fact(const char *key, const char *value) {
  size_t size = sizeof(struct tau_block) + strlen(key) + strlen(value) + 2;
  struct tau_block *block = tau_header ? tau_store_block(TAU_BLOCK_FACT, size) : NULL;
  if (!block) return;
  strcpy((char *)(block + 1) + strlen(key) + 1, value);
  TAU_IN_ORDER();
  strcpy((char *)(block + 1), key);
}

void tau_withdraw_fact(const char *key) { tau_fact(key, TAU_WITHDRAWN); }

void tau_fact_number(const char *key, uint64_t value) {
  char digits[TAU_DIGITS];
  tau_fact(key, tau_decimal(digits, value));
}

void tau_fact_now(const char *key) { tau_fact_number(key, tau_now()); }
