#include "core/sync.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

/* So that the program's descriptors get the numbers that they would have got. */
#define FIRST_KEPT_FD 256

bool tau_is_local(const char *path) {
  enum { EXT = 0xef53, XFS = 0x58465342, TMPFS = 0x01021994, OVERLAY = 0x794c7630 };
  static const uint32_t btrfs = 0x9123683e, zfs = 0x2fc12fc1;
  struct statfs system;
  if (statfs(path, &system) != 0) return false;
  uint32_t type = (uint32_t)system.f_type;
  return type == EXT || type == XFS || type == TMPFS || type == OVERLAY || type == btrfs ||
         type == zfs;
}

void tau_send_at_death(const char *path) {
  int fd = tau_is_local(path) ? -1 : tau_open(path, O_WRONLY);
  if (fd < 0) return;
  fcntl(fd, F_DUPFD_CLOEXEC, FIRST_KEPT_FD);
  tau_close(fd);
}

void tau_sync_file(const char *path) {
  int fd = tau_open(path, O_WRONLY);
  if (fd < 0) return;
  syscall(SYS_fdatasync, fd);
  tau_close(fd);
}
