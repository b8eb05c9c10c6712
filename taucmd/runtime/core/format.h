/* The raw data file of one process. taucmd/finishing/raw.py reads it; see docs/formats.md.
 *
 * The file is a header followed by blocks. Pointers are stored as the process saw them, and
 * `base` turns them into offsets. The file is valid after every store instruction, because the
 * process can be killed at any of them: a record's `kind` is written last. */
#ifndef TAU_FORMAT_H
#define TAU_FORMAT_H

#include <stdint.h>

#define TAU_MAGIC "TAUCMDrw"
#define TAU_FORMAT_VERSION 2
#define TAU_SLOT 64 /* Every record starts at a multiple of this. */

struct tau_header {
  char magic[8];
  uint32_t version;
  int32_t pid;
  uint64_t base;
  uint64_t used;
  uint64_t start_ticks;
  uint64_t start_epoch_ns;
  uint64_t end_ticks; /* 0 unless the process exited by itself */
  double ns_per_tick;
};

enum tau_block_kind {
  TAU_BLOCK_THREAD = 1,
  TAU_BLOCK_NODES,
  TAU_BLOCK_MODULE,
  TAU_BLOCK_NAME, /* a label: see label.h */
  TAU_BLOCK_FACT, /* key, NUL, value, NUL */
  TAU_BLOCK_PLACEMENT,
  TAU_BLOCK_SNAPSHOT,
  TAU_BLOCK_AXIS,
  TAU_BLOCK_STRIP, /* These three are the pieces of a thread's series, in order. */
  TAU_BLOCK_SLICES,
  TAU_BLOCK_MARKS,
};

#define TAU_WITHDRAWN "\x18" /* as the value of a fact that no longer holds */

struct tau_block {
  uint32_t kind;
  uint32_t size; /* in bytes, this header included */
};

enum tau_node_kind {
  TAU_ROOT = 1, /* address: the thread's start routine, if known */
  TAU_FUNCTION, /* a timer; address: inside the function */
  TAU_LIBRARY,  /* a timer around a call into a library such as MPI; address: a name block */
  TAU_FRAME,    /* an unwound frame; address: the instruction; calls: samples that ended here */
  TAU_OFF_CPU,  /* ticks of the timer above that were spent blocked in the parent; see flags */
  TAU_FOLDED,   /* stands for levels that were not kept: its children are at any depth below */
  TAU_CUT,      /* stands for the outer frames of a stack that was not unwound to its end */
  TAU_EVENT,    /* the first half of a tau_event; address: a name block */
  TAU_NAMED,    /* a timer with a label; address: a name block */
  TAU_SCRIPT,   /* a frame of an interpreter; address: a name block; the key's top holds its line */
  TAU_COUNTS,   /* the first half of a tau_counts: its parent's metrics other than time */
};

#define TAU_LINE_SHIFT 48

enum tau_node_flag {
  TAU_THROTTLED = 1,
  TAU_BELOW_FOLD = 2,
  TAU_FOR_CORE = 4,  /* of TAU_OFF_CPU: not blocked, but ready to run and waiting for a core */
  TAU_ESTIMATED = 8, /* of TAU_LIBRARY: some of its ticks come from samples */
};

/* One call path of one thread. A node without a parent is the root or a function's totals. */
struct tau_node {
  _Atomic uintptr_t key; /* The thread that unloads its module clears it. */
  struct tau_node *parent;
  struct tau_node *next;   /* in its hash bucket */
  struct tau_node *totals; /* over all paths: finished calls and inclusive ticks */
  uint64_t calls;
  uint64_t ticks; /* exclusive */
  uintptr_t address;
  uint8_t kind;
  uint8_t flags;
  uint16_t module; /* 0: none */
  uint16_t depth;
  /* Of a timer: 0 if its calls get no marks; else one call in 2 ** (mark_level - 1) does. */
  uint16_t mark_level;
};

struct tau_event {
  struct tau_node node;
  double sum, min, max, sum_of_squares;
  int64_t peer;
  _Atomic uint64_t freed_count, freed_bytes; /* of allocations, by any thread */
  uint64_t padding;                          /* so that the second slot has kind 0 */
};

#define TAU_MAX_COUNTERS 7
struct tau_counts {
  struct tau_node node;
  uint64_t values[TAU_MAX_COUNTERS];
  uint64_t padding;
};

struct tau_thread_record {
  struct tau_block block;
  struct tau_node *root;
  struct tau_node *current; /* owns the time since last_ticks */
  uint64_t last_ticks;
  uint64_t checked_ticks; /* time off the CPU is accounted for up to here; 0 if it never is */
  uint64_t start_ticks;
  uint64_t end_ticks; /* 0 while the thread lives */
  int64_t tid;        /* negative for a queue of a device */
  /* If later than last_ticks: when another thread saw that this one's timers had all ended. */
  _Atomic uint64_t released_ticks;
  uint64_t trace_end_ticks;    /* 0 unless its trace was stopped early */
  struct tau_node *crash;      /* the innermost frame at a fatal signal */
  uint64_t crash_signal;       /* 0 unless it had one, and did not survive it */
  uint64_t stray_wait_ticks;   /* waits for a core that were too short to tell their timer */
  struct tau_node *blocked_in; /* the call that it is in, if that can block for long */
  uint64_t padding[2];
};

/* Where a thread may run, and where it was seen running. */
#define TAU_MAX_CPUS 2048
struct tau_placement_record {
  struct tau_block block;
  struct tau_thread_record *thread;
  struct tau_placement_record *earlier;
  uint64_t running_ns, queued_ns; /* the kernel's totals at the thread's end; 0 if unknown */
  uint64_t allowed[TAU_MAX_CPUS / 64], used[TAU_MAX_CPUS / 64];
};

/* A thread's registers at one moment, in the order of their numbers in instructions. */
#define TAU_STACK_WORDS 89
#define TAU_WORDS_BELOW_STACK 16 /* A function that calls none may keep its variables there. */
struct tau_registers {
  uint64_t ticks; /* written last; 0 if the rest is not there */
  uint64_t pc;
  uint64_t page_faults; /* of the thread so far */
  uint64_t general[32];
  /* A bit for each vector register whose first lane is subnormal, when read as that type. */
  uint32_t subnormal_doubles, subnormal_floats;
  uint64_t stack_start; /* the address of `stack`; 0 if it could not be read */
  uint64_t stack[TAU_STACK_WORDS];
};

/* The registers at a sample, and again a moment later. They show what memory a loop goes through,
 * and how fast. */
struct tau_snapshot_record {
  struct tau_block block;
  struct tau_thread_record *thread;
  uint32_t module;
  uint32_t samples;             /* that it stands for */
  uint32_t kernel_milliseconds; /* of the thread so far */
  uint32_t peak_kilobytes;      /* of the process so far */
  struct tau_registers first, second;
};

/* A thread's time axis is three series, each of which is thinned out when it is full. */
enum tau_series { TAU_STRIP, TAU_SLICES, TAU_MARKS, TAU_SERIES };
#define TAU_PIECE_ITEMS 512

struct tau_axis_record {
  struct tau_block block;
  struct tau_thread_record *thread;
  uint64_t cell_ticks;
  uint32_t counts[TAU_SERIES];
  uint32_t is_thinning[TAU_SERIES]; /* A kill has then left that series unusable. */
};

/* The strip has a cell for every `cell_ticks` since the thread's start. It holds the slot of the
 * node that the thread was in, or 0 if that is not yet known. */
typedef uint32_t tau_cell;
#define TAU_SAMPLE_ENDS_HERE ((tau_cell)1 << 31)

/* A slice has a reading of each value that changed in it, and then one that ends it. */
struct tau_reading {
  uint32_t word;  /* the value's offset in the file, over 8; or one of the two below */
  uint32_t calls; /* of its node so far; at a slice's end, the resident kilobytes or 0 */
  uint64_t value; /* at a slice's end, the time */
};
enum { TAU_SLICE_END, TAU_LASTING_SLICE_END };

/* One call of a timer. */
struct tau_mark {
  uint32_t slot;
  uint32_t number; /* from 1 */
  uint64_t start, end;
};

/* What a block holds follows from its next slot on: nodes, or the items of a series. */
struct tau_thread_block {
  struct tau_block block;
  struct tau_thread_record *thread;
  struct tau_thread_block *next; /* of nodes: the next block of the same table */
};

struct tau_module_record {
  struct tau_block block;
  uint64_t id;
  uint64_t bias; /* run-time address minus ELF address */
  uint64_t file_size;
  uint64_t file_mtime_ns;
  char path[];
};

_Static_assert(sizeof(struct tau_header) == TAU_SLOT, "header is one slot");
_Static_assert(sizeof(struct tau_node) == TAU_SLOT, "node is one slot");
_Static_assert(sizeof(struct tau_event) == 2 * TAU_SLOT, "event is two slots");
_Static_assert(sizeof(struct tau_thread_record) == 2 * TAU_SLOT, "thread is two slots");

_Static_assert(sizeof(struct tau_snapshot_record) == 32 * TAU_SLOT, "snapshot is 32 slots");

#endif
