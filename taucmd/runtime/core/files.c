#include "core/files.h"

#include <string.h>

#include "core/clock.h"
#include "core/events.h"
#include "core/floats.h"
#include "core/label.h"
#include "core/thread.h"

#define MAX_NAME 400 /* A longer one keeps its end. */

struct tau_file tau_file_named(const char *layer, const char *name) {
  name += strlen(name) > MAX_NAME ? strlen(name) - MAX_NAME : 0;
  return (struct tau_file){
      {tau_label(layer, TAU_EVENT_BYTES_READ, name, 0),
       tau_label(layer, TAU_EVENT_BYTES_WRITTEN, name, 0)},
      {tau_label(layer, TAU_EVENT_READ_RATE, name, 0),
       tau_label(layer, TAU_EVENT_WRITE_RATE, name, 0)},
      {tau_label(layer, TAU_EVENT_READ_TIME, name, 0),
       tau_label(layer, TAU_EVENT_WRITE_TIME, name, 0)},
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
