#include "sampling/snapshots.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/modules.h"
#include "core/process.h"
#include "core/settings.h"
#include "core/store.h"
#include "processor.h"
#include "sampling/sampling.h"

#define FIRST_SAMPLE 8      /* A thread that ends before it costs nothing. */
#define AT_EACH_RATE 64     /* snapshots, before they come half as often */
#define MOST_THREADS 4      /* at a time */
#define MOST_SNAPSHOTS 4096 /* of a process: 8 MB */
#define EVERY_RANK_BELOW 8  /* Of the rest, those that are a power of two. */
#define SHORTEST_GAP_NS 60000
#define LONGEST_GAP_NS 240000
#define MOST_CACHES 6

static bool is_on;
static atomic_uint thread_count, snapshot_count;

static TAU_TLS struct {
  uint64_t samples, next, taken;
  bool has_turn;
  int fd; /* of the perf event that brings the second moment; 0 if there is none */
  struct tau_snapshot_record *unfinished;
} self;

static void note_file(const char *key, const char *folder, const char *name) {
  char path[128], text[128];
  stpcpy(stpcpy(path, folder), name);
  if (tau_read_file(path, text, sizeof text)) tau_fact(key, text);
}

static void describe_cache(int cpu, unsigned index) {
  static const char *const files[] = {"level", "type", "size", "shared_cpu_list"};
  char folder[96], key[48], digits[TAU_DIGITS];
  char *end = stpcpy(folder, "/sys/devices/system/cpu/cpu");
  end = stpcpy(stpcpy(end, tau_decimal(digits, (uint64_t)cpu)), "/cache/index");
  stpcpy(stpcpy(end, tau_decimal(digits, index)), "/");
  end = stpcpy(stpcpy(stpcpy(key, "cache "), tau_decimal(digits, index)), " ");
  for (size_t i = 0; i < TAU_LENGTH(files); i++) {
    stpcpy(end, files[i]);
    note_file(key, folder, files[i]);
  }
}

/* The trial may be finished on another kind of machine. */
static void describe_machine(void) {
  char name[TAU_PROCESSOR_NAME_SIZE];
  tau_processor_name(name);
  tau_fact("processor", name);
  tau_fact_number("vector bits", tau_processor_vector_bits());
  note_file("huge pages", "/sys/kernel/mm/transparent_hugepage/", "enabled");
  if (confstr(_CS_GNU_LIBC_VERSION, name, sizeof name)) tau_fact("libc", name);
  int cpu = sched_getcpu();
  for (unsigned index = 0; index < MOST_CACHES && cpu >= 0; index++) describe_cache(cpu, index);
}

__attribute__((no_sanitize("address", "thread"))) static void
read_registers(const struct tau_thread *thread, void *context, struct tau_registers *out) {
  uintptr_t start = tau_processor_read(context, out) - 8 * TAU_WORDS_BELOW_STACK;
  if (!tau_on_stack(thread, start) || !tau_on_stack(thread, start + sizeof out->stack)) return;
  out->stack_start = start;
  for (size_t i = 0; i < TAU_STACK_WORDS; i++) out->stack[i] = ((volatile uint64_t *)start)[i];
}

static struct rusage usage_so_far(void) {
  struct rusage usage = {0};
  getrusage(RUSAGE_THREAD, &usage);
  return usage;
}

/* The event counts only while the thread runs its own code, so it never interrupts a system call.
 * Where perf events are not allowed, a snapshot has only its first moment. */
static bool take_turn(void) {
  if (thread_count++ >= MOST_THREADS) {
    thread_count--;
    return false;
  }
  struct perf_event_attr event;
  tau_perf_event_named("task-clock", &event);
  event.sample_period = LONGEST_GAP_NS;
  event.disabled = 1;
  int fd = tau_open_signalling_event(&event);
  self.fd = fd > 0 ? fd : 0;
  return self.has_turn = true;
}

/* The gaps vary, so that a loop which starts over cannot seem to make steady progress. */
static void ask_for_second_moment(struct tau_snapshot_record *record) {
  uint64_t random = tau_now() * UINT64_C(0x9e3779b97f4a7c15) >> 32;
  uint64_t gap = SHORTEST_GAP_NS + random % (LONGEST_GAP_NS - SHORTEST_GAP_NS);
  /* The last signal may have been lost, or may be yet to come. */
  bool is_asked = self.fd && !self.unfinished && ioctl(self.fd, PERF_EVENT_IOC_PERIOD, &gap) == 0 &&
                  ioctl(self.fd, PERF_EVENT_IOC_REFRESH, 1) == 0;
  self.unfinished = is_asked ? record : NULL;
}

void tau_snapshot_if_due(struct tau_thread *thread, void *context) {
  if (!is_on || ++self.samples < FIRST_SAMPLE || self.samples < self.next) return;
  uint64_t halvings = 1 + self.taken / AT_EACH_RATE, samples = UINT64_C(1) << halvings;
  self.next = self.samples + samples;
  if (snapshot_count >= MOST_SNAPSHOTS || !(self.has_turn || take_turn())) return;
  if (snapshot_count++ == 0) describe_machine();
  self.taken++;
  struct tau_snapshot_record *record = tau_store_block(TAU_BLOCK_SNAPSHOT, sizeof *record);
  if (!record) return;
  record->second.ticks = 0; /* If that takes a page fault, it is not counted for the program. */
  read_registers(thread, context, &record->first);
  struct rusage usage = usage_so_far();
  record->first.page_faults = (uint64_t)usage.ru_minflt;
  record->kernel_milliseconds =
      (uint32_t)(usage.ru_stime.tv_sec * 1000 + usage.ru_stime.tv_usec / 1000);
  record->peak_kilobytes = (uint32_t)usage.ru_maxrss;
  const struct tau_module *module = tau_module_at(record->first.pc);
  record->thread = thread->record;
  record->module = module ? (uint32_t)module->id : 0;
  record->samples = (uint32_t)samples;
  ask_for_second_moment(record);
  TAU_IN_ORDER();
  record->first.ticks = tau_now();
}

void tau_finish_snapshot(void *context) {
  uint64_t now = tau_now();
  struct tau_snapshot_record *record = self.unfinished;
  self.unfinished = NULL;
  if (!record || !tau_self) return;
  record->second.page_faults = (uint64_t)usage_so_far().ru_minflt;
  read_registers(tau_self, context, &record->second);
  TAU_IN_ORDER();
  record->second.ticks = now;
}

void tau_snapshots_stop_thread(void) {
  if (self.fd) tau_close_signalling_event(self.fd);
  if (self.has_turn) thread_count--;
  self.has_turn = false;
  self.fd = 0;
  self.unfinished = NULL;
}

void tau_snapshots_start_process(void) {
  if (self.fd && tau_perf_is_open(self.fd)) tau_close(self.fd); /* the parent's */
  memset(&self, 0, sizeof self);
  thread_count = snapshot_count = 0;
  const char *text = tau_launcher_rank(NULL);
  unsigned long rank = text ? strtoul(text, NULL, 10) : 0;
  bool is_chosen = rank < EVERY_RANK_BELOW || (rank & (rank - 1)) == 0;
  is_on = is_chosen && tau_setting_is_on("TAU_LOOP_ANALYSIS", false);
}
