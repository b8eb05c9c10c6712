#include "core/files.h"

#include <string.h>

#include "core/clock.h"
#include "core/events.h"
#include "core/floats.h"
#include "core/label.h"
#include "core/thread.h"

#define MAX_NAME 400 /* A longer one keeps its end. */

static const char *event(const char *prefix, const char *what, const char *name,
                         const char *group) {
  char text[MAX_NAME + 100];
  name += strlen(name) > MAX_NAME ? strlen(name) - MAX_NAME : 0;
  strcpy(stpcpy(stpcpy(stpcpy(stpcpy(text, prefix), what), " <file="), name), ">");
  return tau_label(text, group, NULL, 0);
}

struct tau_file tau_file_named(const char *prefix, const char *name) {
  return (struct tau_file){
      {event(prefix, "Bytes Read", name, TAU_WITH_CONTEXT),
       event(prefix, "Bytes Written", name, TAU_WITH_CONTEXT)},
      {event(prefix, "Read Bandwidth (MB/s)", name, ""),
       event(prefix, "Write Bandwidth (MB/s)", name, "")},
      {event(prefix, "Seconds Reading", name, ""), event(prefix, "Seconds Writing", name, "")},
  };
}

void tau_count_io(struct tau_thread *thread, const struct tau_file *file,
                  enum tau_direction direction, double bytes) {
  if (bytes <= 0 || !file->bytes[direction] || thread != tau_self ||
      !tau_claim(thread, TAU_OWN_SP()))
    return;
  TAU_KEEP_FLOAT_STATE();
  double seconds = (double)(tau_now() - thread->top->start + 1) * tau_ns_per_tick / 1e9;
  tau_note_value(thread, file->bytes[direction], bytes);
  tau_add_value(thread, thread->top->node, file->bandwidth[direction], TAU_NO_PEER,
                bytes / 1e6 / seconds);
  tau_add_value(thread, thread->top->node, file->seconds[direction], TAU_NO_PEER, seconds);
  tau_release(thread);
}
