/* Reads and writes. With --io, the io feature wraps these instead, and this file is left out. */
#include <stdarg.h>
#include <stdio.h>

#include "blocking/blocking.h"

#define MOVES(name, is_ready) TAU_BLOCKING(name, tau_watch_moving, is_ready)
#define USUAL_LINE 256

/* Most of stdio's calls only touch the stream's buffer. glibc's own macros read these fields. */
#define PEEKS __attribute__((no_sanitize("thread"))) static bool

PEEKS has_input(tau_word stream, size_t bytes) {
  const FILE *file = (const FILE *)stream;
  return !file || file->_IO_read_end - file->_IO_read_ptr >= (ptrdiff_t)bytes;
}

PEEKS has_room(tau_word stream, size_t bytes) {
  const FILE *file = (const FILE *)stream;
  return !file || file->_IO_write_end - file->_IO_write_ptr >= (ptrdiff_t)bytes;
}

/* clang-format off */
MOVES(read, false)
MOVES(__read_chk, false)
MOVES(pread, false)
MOVES(pread64, false)
MOVES(readv, false)
MOVES(preadv, false)
MOVES(write, false)
MOVES(pwrite, false)
MOVES(pwrite64, false)
MOVES(writev, false)
MOVES(pwritev, false)
MOVES(fsync, false)
MOVES(fdatasync, false)

MOVES(fopen, false)
MOVES(fopen64, false)
MOVES(fclose, false)
MOVES(fflush, false)
MOVES(fread, has_input(d, b * c))
MOVES(__fread_chk, has_input(e, c * d))
MOVES(fgets, has_input(c, USUAL_LINE))
MOVES(__fgets_chk, has_input(d, USUAL_LINE))
MOVES(getline, has_input(c, USUAL_LINE))
MOVES(getdelim, has_input(d, USUAL_LINE))
MOVES(__getdelim, has_input(d, USUAL_LINE))
MOVES(fgetc, has_input(a, 1))
MOVES(getc, has_input(a, 1))
MOVES(getchar, has_input((tau_word)stdin, 1))
MOVES(fwrite, has_room(d, b * c))
MOVES(fputs, has_room(b, USUAL_LINE))
MOVES(puts, has_room((tau_word)stdout, USUAL_LINE))
/* clang-format on */

/* A call with a format goes to its twin that takes a va_list. */
#define FORMATS(name, twin, parameters, is_ready, arguments)                                       \
  TAU_EXPORT int wrap_##name parameters __asm__(TAU_WRAPPER_SYMBOL(name));                         \
  int wrap_##name parameters {                                                                     \
    va_list values;                                                                                \
    va_start(values, format);                                                                      \
    uint64_t start = (is_ready) || !tau_watches_blocking() ? 0 : tau_now();                        \
    int result = twin arguments;                                                                   \
    va_end(values);                                                                                \
    if (start) tau_may_have_blocked((const void *)twin, __builtin_frame_address(0), start);        \
    TAU_IN_ORDER(); /* No tail call: the path is unwound from this frame. */                       \
    return result;                                                                                 \
  }

int __vfprintf_chk(FILE *stream, int checks, const char *format, va_list values);
int __isoc99_vfscanf(FILE *stream, const char *format, va_list values);

#define CAN_PRINT(stream) has_room((tau_word)stream, USUAL_LINE)
#define CAN_SCAN(stream) has_input((tau_word)stream, USUAL_LINE)

/* clang-format off */
FORMATS(fprintf, vfprintf, (FILE *stream, const char *format, ...), CAN_PRINT(stream), (stream, format, values))
FORMATS(printf, vfprintf, (const char *format, ...), CAN_PRINT(stdout), (stdout, format, values))
FORMATS(__fprintf_chk, __vfprintf_chk, (FILE *stream, int checks, const char *format, ...), CAN_PRINT(stream), (stream, checks, format, values))
FORMATS(__printf_chk, __vfprintf_chk, (int checks, const char *format, ...), CAN_PRINT(stdout), (stdout, checks, format, values))
FORMATS(__isoc99_fscanf, __isoc99_vfscanf, (FILE *stream, const char *format, ...), CAN_SCAN(stream), (stream, format, values))
FORMATS(__isoc99_scanf, __isoc99_vfscanf, (const char *format, ...), CAN_SCAN(stdin), (stdin, format, values))
/* clang-format on */
