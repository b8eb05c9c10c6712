/* A thread's trace: words of 32 bits, appended to a mapped chunk of the process's trace file.
 * taucmd/finishing/raw_words.py reads it; docs/formats.md describes it.
 *
 * Each word says what it is, and a record's last word is its verb, so the trace is readable
 * wherever the process is killed. A word of 0 ends a chunk. Callers have claimed the thread. */
#ifndef TAU_TRACE_H
#define TAU_TRACE_H

#include "core/base.h"
#include "core/format.h"

#define TAU_WORD_LEAVE 0x80000000u /* and 16 bits of ticks since the last record */
#define TAU_WORD_TIME 0xa0000000u  /* and 29 bits of 65,536 ticks more */
#define TAU_WORD_DATA 0xc0000000u  /* and 29 bits for the next verb */
#define TAU_WORD_VERB 0xe0000000u  /* and 13 bits of verb, and 16 of ticks */
#define TAU_WORD_MASK 0x1fffffffu
#define TAU_NEAR_NODES 0x8000u /* An ENTER is one word: 15 bits of node, and 16 of ticks. */

/* A node is known by its slot in the raw file. */
enum tau_verb {
  TAU_VERB_ENTER = 1, /* data: node */
  TAU_VERB_RESUMED,   /* the last ENTER goes on with a call that was counted before */
  TAU_VERB_SAMPLE,    /* node */
  TAU_VERB_VALUE,     /* node, and a double in three words */
  /* These have: peer + 1, tag, communicator, serial, bytes in two words, ticks in two words. */
  TAU_VERB_SEND,       /* at the call's start; the ticks are those until its end */
  TAU_VERB_RECEIVE,    /* at its end; the ticks are those since it was posted */
  TAU_VERB_SEND_DONE,  /* a nonblocking send, by its serial */
  TAU_VERB_COLLECTIVE, /* the peer is the root; a tag of 1 says that none can leave before all came
                        */
};

struct tau_chunk {
  uint32_t size; /* in bytes, with this header */
  uint32_t thread;
  uint64_t start_ticks;
};

struct tau_trace {
  uint32_t *at;    /* NULL if the thread is not traced */
  uint32_t *limit; /* a record may start up to here */
  uint64_t last;
  struct tau_chunk *chunk;
};

extern TAU_HIDDEN struct tau_header *tau_header;

TAU_INLINE uint32_t tau_slot_of(const void *record) {
  return (uint32_t)(((uintptr_t)record - (uintptr_t)tau_header) / TAU_SLOT);
}

TAU_INLINE bool tau_trace_is_full(const struct tau_trace *trace) {
  return trace->at > trace->limit;
}

TAU_INLINE void tau_trace_data(struct tau_trace *trace, uint64_t bits) {
  *trace->at++ = TAU_WORD_DATA | ((uint32_t)bits & TAU_WORD_MASK);
}

/* Time never goes back in a trace: a record from before the last one gets that one's time. */
TAU_INLINE void tau_trace_word(struct tau_trace *trace, uint32_t word, uint64_t now) {
  uint64_t ticks = now > trace->last ? now - trace->last : 0;
  trace->last += ticks;
  for (uint64_t more = ticks >> 16, part; TAU_UNLIKELY(more) && trace->at < trace->limit + 32;
       more -= part)
    *trace->at++ = TAU_WORD_TIME | (uint32_t)(part = more < TAU_WORD_MASK ? more : TAU_WORD_MASK);
  TAU_IN_ORDER();
  *trace->at++ = word | (uint16_t)ticks;
}

TAU_INLINE void tau_trace_verb(struct tau_trace *trace, enum tau_verb verb, uint64_t now) {
  tau_trace_word(trace, TAU_WORD_VERB | (uint32_t)verb << 16, now);
}

TAU_INLINE void tau_trace_enter(struct tau_trace *trace, const struct tau_node *node,
                                uint64_t now) {
  uint32_t slot = tau_slot_of(node);
  if (TAU_UNLIKELY(slot >= TAU_NEAR_NODES)) tau_trace_data(trace, slot);
  tau_trace_word(trace, slot < TAU_NEAR_NODES ? slot << 16 : TAU_WORD_VERB | TAU_VERB_ENTER << 16,
                 now);
}

#endif
