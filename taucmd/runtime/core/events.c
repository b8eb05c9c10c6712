#include "core/events.h"

#include <string.h>

#include "core/floats.h"
#include "core/timer.h"

struct tau_event *tau_add_value(struct tau_thread *thread, struct tau_node *parent,
                                const char *label, int peer, double value) {
  struct tau_event *event = tau_event(&thread->timers, parent, label, peer);
  if (!event) return NULL;
  TAU_KEEP_FLOAT_STATE();
  if (!event->node.calls || value < event->min) event->min = value;
  if (!event->node.calls || value > event->max) event->max = value;
  event->sum += value;
  event->sum_of_squares += value * value;
  event->node.calls++;
  return event;
}

static bool claim(struct tau_thread *thread, uintptr_t sp) {
  return thread && thread == tau_self && tau_claim(thread, sp);
}

void tau_count_event(struct tau_thread *thread, const char *label, int peer, double value) {
  if (!claim(thread, TAU_OWN_SP())) return;
  tau_add_value(thread, thread->top->node, label, peer, value);
  tau_release(thread);
}

void tau_trace_value_at(struct tau_thread *thread, const struct tau_event *event, double value,
                        uint64_t ticks) {
  struct tau_trace *trace = event ? tau_trace_of(thread) : NULL;
  uint64_t bits;
  if (!trace) return;
  memcpy(&bits, &value, sizeof bits);
  tau_trace_data(trace, tau_slot_of(event));
  for (int shift = 0; shift < 64; shift += 29) tau_trace_data(trace, bits >> shift);
  tau_trace_verb(trace, TAU_VERB_VALUE, ticks);
}

void tau_trace_value(struct tau_thread *thread, const struct tau_event *event, double value) {
  if (thread->trace.at) tau_trace_value_at(thread, event, value, tau_now());
}

void tau_note_value(struct tau_thread *thread, const char *label, double value) {
  tau_trace_value(thread, tau_add_value(thread, thread->top->node, label, TAU_NO_PEER, value),
                  value);
}

void tau_record_event(struct tau_thread *thread, const char *label, double value) {
  if (!claim(thread, TAU_OWN_SP())) return;
  tau_note_value(thread, label, value);
  tau_release(thread);
}

uint64_t tau_call_start(struct tau_thread *thread) { return thread->top->start; }

void tau_trace_transfer(struct tau_thread *thread, enum tau_verb verb,
                        const struct tau_transfer *transfer) {
  if (!claim(thread, TAU_OWN_SP())) return;
  struct tau_trace *trace = tau_trace_of(thread);
  if (trace) {
    uint64_t now = tau_now(), bytes = (uint64_t)transfer->bytes;
    uint64_t time = verb == TAU_VERB_SEND ? thread->top->start : now;
    uint64_t since = verb == TAU_VERB_SEND ? time
                     : transfer->posted    ? transfer->posted
                                           : thread->top->start;
    uint64_t ticks = now > since ? now - since : 0;
    uint64_t data[] = {(uint64_t)(transfer->peer + 1),
                       (uint64_t)transfer->tag,
                       transfer->communicator,
                       transfer->serial,
                       bytes,
                       bytes >> 29,
                       ticks,
                       ticks >> 29};
    for (size_t i = 0; i < TAU_LENGTH(data); i++) tau_trace_data(trace, data[i]);
    tau_trace_verb(trace, verb, time);
  }
  tau_release(thread);
}
