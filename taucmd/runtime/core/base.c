#include "core/base.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

void tau_signal_mask(int how, const sigset_t *set, sigset_t *old) {
  syscall(SYS_rt_sigprocmask, how, set, old, _NSIG / 8);
}

void tau_lock(struct tau_lock *lock) {
  sigset_t all, before;
  sigfillset(&all);
  sigemptyset(&before);
  tau_signal_mask(SIG_BLOCK, &all, &before);
  while (atomic_exchange_explicit(&lock->held, true, memory_order_acquire)) sched_yield();
  lock->holder_mask = before;
}

void tau_unlock(struct tau_lock *lock) {
  sigset_t before = lock->holder_mask;
  atomic_store_explicit(&lock->held, false, memory_order_release);
  tau_signal_mask(SIG_SETMASK, &before, NULL);
}

#ifdef __SANITIZE_THREAD__ /* It must see that an address is used anew. */
void *tau_mmap(void *address, size_t size, int access, int flags, int fd, off_t offset) {
  return mmap(address, size, access, flags, fd, offset);
}

void tau_unmap(void *address, size_t size) { munmap(address, size); }
#else
void *tau_mmap(void *address, size_t size, int access, int flags, int fd, off_t offset) {
  return (void *)syscall(SYS_mmap, address, size, (long)access, (long)flags, (long)fd, offset);
}

void tau_unmap(void *address, size_t size) { syscall(SYS_munmap, address, size); }
#endif

void *tau_map(size_t size) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void *memory = tau_mmap(NULL, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

/* The kernel reads a signal set before it looks at what to do with it. */
bool tau_is_readable(uintptr_t address) {
  uintptr_t set = address & ~(uintptr_t)7;
  return set && syscall(SYS_rt_sigprocmask, -1, set, NULL, _NSIG / 8) != 0 && errno == EINVAL;
}

int tau_open(const char *path, int flags) {
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, 0666);
}

void tau_close(int fd) { syscall(SYS_close, fd); }

const char *tau_decimal(char buffer[TAU_DIGITS], uint64_t value) {
  char *first = buffer + TAU_DIGITS - 1;
  *first = '\0';
  do *--first = (char)('0' + value % 10);
  while (value /= 10);
  return first;
}

size_t tau_read_file(const char *path, char *buffer, size_t size) {
  int fd = tau_open(path, O_RDONLY);
  long length = fd < 0 ? 0 : syscall(SYS_read, fd, buffer, size - 1);
  if (fd >= 0) tau_close(fd);
  if (length < 0) length = 0;
  buffer[length] = '\0';
  return (size_t)length;
}
