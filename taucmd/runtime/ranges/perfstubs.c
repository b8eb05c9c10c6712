/* PerfStubs prints a line when it finds a tool. So it finds none, and the calls of its timers are
 * wrapped in place of that. A timer's handle is its label. */
#include "core/store.h"
#include "ranges/wrapping.h"

#define HAS_TOOL 1 /* Its macros do nothing unless `perfstubs_initialized` is this. */

static const char owner;

/* Decided once, as each side must get back the handles that it made. */
static bool is_ours(void) {
  static _Atomic enum { UNKNOWN, OURS, THEIRS } whose;
  if (TAU_UNLIKELY(whose == UNKNOWN)) {
    bool follows = tau_follows_ranges();
    bool has_tool = follows && tau_symbol_beside(NULL, "ps_tool_initialize");
    if (has_tool) tau_fact("other tool:PerfStubs", "");
    whose = follows && !has_tool ? OURS : THEIRS;
  }
  return whose == OURS;
}

static const char *label_of(const char *name) { return tau_range_label(name, TAU_PERFSTUBS); }

TAU_EXPORT void ps_initialize_(void) {
  void (*initialize)(void) = TAU_WRAPPED(ps_initialize_);
  initialize();
  int *state = is_ours() ? tau_symbol_beside(initialize, "perfstubs_initialized") : NULL;
  if (state) *state = HAS_TOOL;
}

TAU_EXPORT const void *ps_timer_create_(const char *name) {
  return is_ours() ? label_of(name) : TAU_WRAPPED(ps_timer_create_)(name);
}

TAU_EXPORT void ps_timer_start_(const void *timer) {
  if (!is_ours())
    TAU_WRAPPED(ps_timer_start_)(timer);
  else if (timer)
    TAU_RANGE_BEGIN(timer, &owner);
}

TAU_EXPORT void ps_timer_stop_(const void *timer) {
  if (!is_ours())
    TAU_WRAPPED(ps_timer_stop_)(timer);
  else if (timer)
    tau_range_end(&owner, timer);
}

TAU_EXPORT void ps_start_string_(const char *name) {
  if (is_ours())
    TAU_RANGE_BEGIN(label_of(name), &owner);
  else
    TAU_WRAPPED(ps_start_string_)(name);
}

TAU_EXPORT void ps_stop_string_(const char *name) {
  if (is_ours())
    tau_range_end(&owner, label_of(name));
  else
    TAU_WRAPPED(ps_stop_string_)(name);
}

TAU_EXPORT void ps_stop_current_(void) {
  if (is_ours())
    tau_range_end(&owner, NULL);
  else
    TAU_WRAPPED(ps_stop_current_)();
}

/* The iterations of a phase are calls of one range, which --step-at tells apart. */
TAU_EXPORT void ps_dynamic_phase_start_(const char *name, int iteration) {
  if (is_ours())
    TAU_RANGE_BEGIN(label_of(name), &owner);
  else
    TAU_WRAPPED(ps_dynamic_phase_start_)(name, iteration);
}

TAU_EXPORT void ps_dynamic_phase_stop_(const char *name, int iteration) {
  if (is_ours())
    tau_range_end(&owner, label_of(name));
  else
    TAU_WRAPPED(ps_dynamic_phase_stop_)(name, iteration);
}
