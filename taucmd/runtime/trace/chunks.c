/* The trace file of a process. A thread takes a chunk of it at a time, without a lock, and has only
 * that one mapped. Safe in a signal handler. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/feature.h"
#include "core/settings.h"
#include "core/store.h"
#include "core/sync.h"

#define LARGEST_CHUNK ((size_t)512 << 10)
#define LARGEST_RECORD 64                /* words */
#define SPARE_BYTES ((uint64_t)16 << 20) /* of the disk, for the program and its profile */

static char path[PATH_MAX + 8];
static atomic_size_t used;
static size_t limit; /* 0 if tracing is off */

/* Finishing needs room too, for a copy of up to half the size. */
static bool disk_has_room(size_t size) {
  struct statfs disk;
  return statfs(path, &disk) != 0 || !disk.f_blocks ||
         (uint64_t)disk.f_bavail * (uint64_t)disk.f_bsize > SPARE_BYTES + size / 2;
}

static struct tau_chunk *new_chunk(size_t size) {
  size_t start = atomic_fetch_add(&used, size);
  if (start + size > limit) {
    tau_fact_number("trace limit", limit / 1000000);
    return NULL;
  }
  struct tau_chunk *chunk =
      disk_has_room(start + size) ? tau_map_file(path, NULL, start, size) : NULL;
  if (!chunk) tau_fact("trace disk", "");
  return chunk;
}

static void drop_chunk(struct tau_thread *thread) {
  struct tau_chunk *chunk = thread->trace.chunk;
  thread->trace = (struct tau_trace){.last = thread->trace.last};
  if (chunk) tau_unmap(chunk, chunk->size);
}

/* Chunks start small and grow, so that many short threads stay cheap. */
static void next_chunk(struct tau_thread *thread) {
  struct tau_trace *trace = &thread->trace;
  size_t size = trace->chunk ? 2 * trace->chunk->size : (size_t)getpagesize();
  size = size < LARGEST_CHUNK ? size : LARGEST_CHUNK;
  int saved_errno = errno;
  drop_chunk(thread);
  if ((trace->chunk = new_chunk(size))) {
    *trace->chunk = (struct tau_chunk){(uint32_t)size, tau_slot_of(thread->record), trace->last};
    trace->limit = (uint32_t *)((char *)trace->chunk + size) - LARGEST_RECORD;
    trace->at = (uint32_t *)(trace->chunk + 1);
  } else {
    thread->record->trace_end_ticks = trace->last;
  }
  errno = saved_errno;
}

static void start_process(void) {
  used = limit = 0;
  if (!tau_setting_is_on("TAU_TRACE", false)) return;
  snprintf(path, sizeof path, "%s.trace", tau_store_path());
  int fd = tau_open(path, O_RDWR | O_CREAT | O_EXCL);
  if (fd >= 0) tau_close(fd);
  tau_send_at_death(path);
  limit = (size_t)tau_setting_number("TAUCMD_TRACE_LIMIT", 1000) * 1000000;
}

/* A trace can be large, so a local disk is not waited for. */
static void stop_process(void) {
  if (limit && !tau_is_local(path)) tau_sync_file(path);
}

static void start_thread(struct tau_thread *thread) {
  if (!limit || !tau_claim(thread, TAU_OWN_SP())) return;
  thread->trace.last = thread->record->start_ticks;
  next_chunk(thread);
  tau_release(thread);
}

const struct tau_feature tau_feature_trace = {
    .process_start = start_process,
    .process_stop = stop_process,
    .thread_start = start_thread,
    .device_start = start_thread,
    .thread_free = drop_chunk,
    .trace_full = next_chunk,
};
