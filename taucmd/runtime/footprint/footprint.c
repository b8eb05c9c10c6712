/* The process's resident memory and its high-water mark, as the kernel counts them. */
#include "footprint/footprint.h"

#include <stdlib.h>
#include <string.h>

#include "core/events.h"
#include "core/feature.h"
#include "core/label.h"
#include "core/settings.h"

static bool enabled;

static void note(struct tau_thread *thread, const char *status, const char *key,
                 const char *label) {
  const char *line = strstr(status, key);
  if (line) tau_note_value(thread, label, (double)strtoull(line + strlen(key), NULL, 10));
}

void tau_note_footprint(struct tau_thread *thread) {
  char status[4096];
  if (!tau_read_file("/proc/self/status", status, sizeof status)) return;
  note(thread, status, "VmRSS:", TAU_EVENT_OF(TAU_EVENT_RESIDENT));
  note(thread, status, "VmHWM:", TAU_EVENT_OF(TAU_EVENT_PEAK_RESIDENT));
}

static void poll(struct tau_thread *thread) {
  if (enabled) tau_note_footprint(thread);
}

static void start_process(void) {
  tau_polls |= enabled = tau_setting_is_on("TAU_TRACK_MEMORY_FOOTPRINT", false);
}

const struct tau_feature tau_feature_footprint = {.process_start = start_process, .poll = poll};
