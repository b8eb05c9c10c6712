/* The program's own events, and the messages that it reports itself. */
#include "api/api.h"
#include "api/index.h"
#include "core/events.h"
#include "core/label.h"
#include "core/process.h"
#include "core/settings.h"
#include "core/timer.h"

static atomic_bool some_lack_context;

void *Tau_event(const char *name, int with_context) {
  return name ? (void *)tau_label(name, with_context ? TAU_WITH_CONTEXT : "", NULL, 0) : NULL;
}

void Tau_rename_event(void *event, const char *name) {
  Tau_set_timer_attribute(event, TAU_TIMERS_NAME, name);
}

void Tau_set_context_enabled(void *event, int enabled) {
  bool is_on = enabled;
  atomic_bool *kept = tau_index_keep(TAU_CONTEXTS, (uintptr_t)event, &is_on, sizeof is_on);
  if (kept) *kept = is_on;
  if (!is_on) some_lack_context = true;
}

/* An event whose context is off still counts, under its name alone. */
static const char *label_now(void *event) {
  const atomic_bool *is_on =
      some_lack_context ? tau_index_find(TAU_CONTEXTS, (uintptr_t)event) : NULL;
  return is_on && !*is_on ? Tau_event(Tau_timer_attribute(event, TAU_TIMERS_NAME), false) : event;
}

void Tau_trigger(void *event, double value) {
  if (event && !tau_paused && __builtin_isfinite(value))
    tau_record_event(tau_attach(), label_now(event), value);
}

void Tau_trigger_on_task(void *event, double value, int task) {
  if (!event || tau_paused || !__builtin_isfinite(value)) return;
  struct tau_thread *thread = tau_claim_task(task, TAU_OWN_SP());
  if (!thread) return;
  tau_note_value(thread, label_now(event), value);
  tau_release_task(thread);
}

static bool counts_by_peer(void) {
  static atomic_int answer = -1;
  if (answer < 0) answer = tau_setting_is_on("TAU_COMM_MATRIX", false);
  return answer;
}

void Tau_message(int is_sent, int tag, int peer, double bytes) {
  static atomic_uint serial;
  struct tau_thread *thread = tau_paused || peer < 0 || bytes < 0 ? NULL : tau_attach();
  if (!thread) return;
  if (tau_mpi_rank >= 0) {
    Tau_note("messages of MPI");
    return;
  }
  const char *label = is_sent ? TAU_EVENT_OF(TAU_EVENT_SENT) : TAU_EVENT_OF(TAU_EVENT_RECEIVED);
  tau_count_event(thread, label, counts_by_peer() ? peer : TAU_NO_PEER, bytes);
  struct tau_transfer transfer = {
      .peer = peer, .tag = tag, .serial = is_sent ? ++serial : 0, .bytes = bytes};
  tau_trace_transfer(thread, is_sent ? TAU_VERB_SEND : TAU_VERB_RECEIVE, &transfer);
}
