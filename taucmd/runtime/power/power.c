/* Power and energy from the kernel's powercap counters. They count for the whole host. */
#include "power/power.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/events.h"
#include "core/feature.h"
#include "core/label.h"
#include "core/settings.h"
#include "core/store.h"

#define MAX_ZONES 32
#define SHORTEST_NS 10000000 /* The counters move about once a millisecond. */

static struct zone {
  char *counter; /* the path of its file, in microjoules */
  const char *power, *energy;
  uint64_t range, last;
} zones[MAX_ZONES];
static size_t zone_count;
static uint64_t last_ns;
static bool is_polled, has_looked;
static atomic_bool is_reading; /* A thread that finds it set leaves the zones to the other. */

static bool read_number(const char *path, uint64_t *value) {
  char text[32];
  if (!tau_read_file(path, text, sizeof text)) return false;
  *value = strtoull(text, NULL, 10);
  return true;
}

/* Each socket has a zone called dram, so a zone's label has its folder's numbers too. */
static void add_zone(const char *counter) {
  struct zone *zone = &zones[zone_count];
  char path[PATH_MAX], name[64], text[256];
  int length = (int)(strrchr(counter, '/') - counter);
  const char *numbers = memrchr(counter, '/', (size_t)length);
  snprintf(path, sizeof path, "%.*s/max_energy_range_uj", length, counter);
  if (!read_number(path, &zone->range) || !read_number(counter, &zone->last)) return;
  snprintf(path, sizeof path, "%.*s/name", length, counter);
  tau_read_file(path, name, sizeof name);
  name[strcspn(name, "\n")] = '\0';
  numbers += strcspn(numbers, ":");
  int digits = strchr(name, '-') || !*numbers ? 0 : (int)strcspn(numbers, "/");
  snprintf(text, sizeof text, "%s%.*s", name, digits, numbers);
  zone->power = tau_label(text, TAU_EVENT_POWER, NULL, 0);
  zone->energy = tau_label(text, TAU_EVENT_ENERGY, NULL, 0);
  if ((zone->counter = strdup(counter))) zone_count++;
}

static void find_zones(void) {
  char pattern[PATH_MAX];
  glob_t found = {0};
  has_looked = true;
  const char *folder = tau_setting("TAUCMD_POWERCAP");
  snprintf(pattern, sizeof pattern, "%s/*-rapl:*/energy_uj",
           folder ? folder : "/sys/class/powercap");
  glob(pattern, 0, NULL, &found);
  for (size_t i = 0; i < found.gl_pathc && zone_count < MAX_ZONES; i++) add_zone(found.gl_pathv[i]);
  globfree(&found);
  if (!zone_count) tau_fact("no power", pattern);
  last_ns = tau_clock_ns(CLOCK_MONOTONIC);
}

static void start_process(void) {
  zone_count = 0;
  has_looked = false;
  is_reading = false;
  if (tau_setting_is_on("TAU_TRACK_POWER", false)) find_zones();
  tau_polls |= is_polled = zone_count > 0;
}

static void read_zones(struct tau_thread *thread) {
  uint64_t now_ns = tau_clock_ns(CLOCK_MONOTONIC), elapsed_ns = now_ns - last_ns, now;
  last_ns = now_ns;
  for (struct zone *zone = zones; zone < zones + zone_count; zone++) {
    if (!read_number(zone->counter, &now)) continue;
    uint64_t used = now >= zone->last ? now - zone->last : now + zone->range - zone->last;
    zone->last = now;
    tau_add_value(thread, thread->top->node, zone->energy, TAU_NO_PEER, (double)used / 1e6);
    if (elapsed_ns >= SHORTEST_NS)
      tau_note_value(thread, zone->power, (double)used * 1e3 / (double)elapsed_ns);
  }
}

void tau_note_power(struct tau_thread *thread) {
  if (atomic_exchange(&is_reading, true)) return;
  if (has_looked)
    read_zones(thread);
  else
    find_zones();
  is_reading = false;
}

static void poll(struct tau_thread *thread) {
  if (is_polled) tau_note_power(thread);
}

const struct tau_feature tau_feature_power = {.process_start = start_process, .poll = poll};
