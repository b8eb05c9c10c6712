/* Says in the file argv[1] what its standard streams are, and what writing to them does. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

static char report[4096], *end = report;

static void describe(int fd) {
  struct stat file;
  struct termios modes;
  struct winsize size;
  if (fstat(fd, &file) != 0) {
    end += sprintf(end, "%d is closed\n", fd);
    return;
  }
  end += sprintf(end, "%d has type %o, flags %o, and is at %ld\n", fd, file.st_mode & S_IFMT,
                 fcntl(fd, F_GETFL) & (O_APPEND | O_NONBLOCK), (long)lseek(fd, 0, SEEK_CUR));
  if (tcgetattr(fd, &modes) == 0 && ioctl(fd, TIOCGWINSZ, &size) == 0)
    end += sprintf(end, "a terminal of %dx%d with modes %o %o %o\n", size.ws_col, size.ws_row,
                   modes.c_iflag, modes.c_oflag, modes.c_lflag);
}

static int say(int fd, const char *text) {
  int failed = write(fd, text, strlen(text)) < 0;
  end += sprintf(end, "writing to %d: %s\n", fd, strerror(failed ? errno : 0));
  return failed;
}

int main(int argc, char **argv) {
  for (int fd = 0; fd < 3; fd++) describe(fd);
  int failures = say(1, "first\nwith a return\r\n") + say(2, "second\n") + say(1, "third\n");
  if (lseek(1, -6, SEEK_CUR) >= 0) failures += say(1, "THIRD\n");
  end += sprintf(end, "the next descriptor is %d\n", open("/dev/null", O_RDONLY));
  FILE *file = fopen(argv[argc - 1], "w");
  fputs(report, file);
  return fclose(file) + failures;
}
