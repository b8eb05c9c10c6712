/* What every file of the runtime uses: attributes, interposition, locks and private memory. */
#ifndef TAU_BASE_H
#define TAU_BASE_H

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define TAU_EXPORT __attribute__((visibility("default")))
#define TAU_HIDDEN __attribute__((visibility("hidden")))
#define TAU_TLS __thread __attribute__((tls_model("initial-exec")))
#define TAU_INLINE static inline __attribute__((always_inline))
#define TAU_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TAU_LENGTH(array) (sizeof(array) / sizeof *(array))
/* Keeps stores in order for a signal handler, and for whoever reads the file after a kill. */
#define TAU_IN_ORDER() atomic_signal_fence(memory_order_seq_cst)

/* TAU_WRAP(f) names our version of f; TAU_REAL(f) is the one that the program would have got.
 * A static link redirects calls with `ld --wrap`. Each wrapped name needs a TAU_DECLARE_WRAP. */
#ifdef TAU_STATIC
#define TAU_WRAP(name) __wrap_##name
#define TAU_DECLARE_WRAP(name) TAU_EXPORT __typeof__(name) __wrap_##name, __real_##name
#define TAU_REAL(name) __real_##name
#else
#define TAU_WRAP(name) name
#define TAU_DECLARE_WRAP(name)                                                                     \
  static void *_Atomic real_##name;                                                                \
  __attribute__((constructor(101))) static void bind_##name(void) { (void)TAU_REAL(name); }        \
  TAU_EXPORT __typeof__(name) name
#define TAU_REAL(name) ((__typeof__(&name))tau_next_symbol(&real_##name, #name))
void *tau_next_symbol(void *_Atomic *cache, const char *name);

/* The same, but also where the program loaded the library by dlopen(RTLD_LOCAL), as Python does.
 * It may take the loader's lock. `cache` may be NULL. */
void *tau_library_symbol(void *_Atomic *cache, const char *name);

/* The path of a file in the runtime's own folder. `path` has room for PATH_MAX bytes. */
const char *tau_beside_runtime(const char *name, char *path);
#endif

/* A lock for slow paths. Its holder has all signals blocked, so a handler may wait for it. */
struct tau_lock {
  atomic_bool held;
  sigset_t holder_mask;
};
void tau_lock(struct tau_lock *lock);
void tau_unlock(struct tau_lock *lock);

/* Changes the signal mask without passing through anyone's wrapper, ours included. */
void tau_signal_mask(int how, const sigset_t *set, sigset_t *old);

/* mmap and munmap, past libc. UCX and Open MPI rewrite libc's two: a caller spins while they do,
 * and takes their locks afterwards. Either would hang a signal handler. */
void *tau_mmap(void *address, size_t size, int access, int flags, int fd, off_t offset);
void tau_unmap(void *address, size_t size);

/* Zeroed private memory, or NULL. Safe in a signal handler and inside malloc. */
void *tau_map(size_t size);

/* Whether the page that holds `address` can be read. Safe in a signal handler; changes errno. */
bool tau_is_readable(uintptr_t address);

/* open and close that are not cancellation points. The descriptor is close-on-exec. */
int tau_open(const char *path, int flags);
void tau_close(int fd);

/* A number as text, somewhere in `buffer`. */
#define TAU_DIGITS 21
const char *tau_decimal(char buffer[TAU_DIGITS], uint64_t value);

/* Reads up to size - 1 bytes and terminates them. Returns how many were read. */
size_t tau_read_file(const char *path, char *buffer, size_t size);

#endif
