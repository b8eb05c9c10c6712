/* The measured process: its number, its metadata, and saving its profile while it runs. */
#ifndef TAUCMD_PROCESS_H
#define TAUCMD_PROCESS_H

#include "calls.h"

enum TauFork_t { TAU_EXCLUDE_PARENT_DATA, TAU_INCLUDE_PARENT_DATA };

TAU_BEGIN_FUNCTIONS
void Tau_set_node(int node);
void Tau_set_context(int context);
void Tau_set_thread(int thread);
int Tau_get_node(void);
int Tau_get_context(void);
int Tau_get_thread(void);
void Tau_register_fork(int node, enum TauFork_t data);

void Tau_metadata(const char *name, const char *value);
void Tau_context_metadata(const char *name, const char *value);
void Tau_phase_metadata(const char *name, const char *value);

int Tau_dump(void);
void Tau_dump_prefix(const char *prefix);
void Tau_dump_dated(const char *prefix);
void Tau_dump_function_names(void);
void Tau_profile_snapshot(const char *name);
void Tau_profile_snapshot_1l(const char *name, int number);
TAU_END_FUNCTIONS

#define TAU_PROFILE_SET_NODE(node) TAU_CALL(Tau_set_node(node));
#define TAU_PROFILE_SET_CONTEXT(context) TAU_CALL(Tau_set_context(context));
#define TAU_PROFILE_SET_THREAD(thread) TAU_CALL(Tau_set_thread(thread));
#define TAU_REGISTER_FORK(node, data) TAU_CALL(Tau_register_fork(node, data));

#define TAU_METADATA(name, value) TAU_CALL(Tau_metadata(TAU_TEXT(name), TAU_TEXT(value)));
#define TAU_CONTEXT_METADATA(name, value)                                                          \
  TAU_CALL(Tau_context_metadata(TAU_TEXT(name), TAU_TEXT(value)));
#define TAU_PHASE_METADATA(name, value)                                                            \
  TAU_CALL(Tau_phase_metadata(TAU_TEXT(name), TAU_TEXT(value)));

#define TAU_DB_DUMP() TAU_CALL(Tau_dump());
#define TAU_DB_DUMP_INCR() TAU_CALL(Tau_dump_dated("dump"));
#define TAU_DB_DUMP_PREFIX(prefix) TAU_CALL(Tau_dump_prefix(TAU_TEXT(prefix)));
#define TAU_DUMP_FUNC_NAMES() TAU_CALL(Tau_dump_function_names());
#define TAU_PROFILE_SNAPSHOT(name) TAU_CALL(Tau_profile_snapshot(TAU_TEXT(name)));
#define TAU_PROFILE_SNAPSHOT_1L(name, number)                                                      \
  TAU_CALL(Tau_profile_snapshot_1l(TAU_TEXT(name), number));

/* These save all timers and all threads, which is more than they ask for. */
#define TAU_DB_DUMP_PREFIX_TASK(prefix, task)                                                      \
  TAU_CALL(((void)(task), Tau_dump_prefix(TAU_TEXT(prefix))));
#define TAU_DUMP_FUNC_VALS(names, count)                                                           \
  TAU_CALL(((void)(names), (void)(count), Tau_dump_prefix("sel_dump")));
#define TAU_DUMP_FUNC_VALS_INCR(names, count)                                                      \
  TAU_CALL(((void)(names), (void)(count), Tau_dump_dated("sel_dump")));

/* The runtime finds every thread, and keeps its data however the program ends. */
#define TAU_REGISTER_THREAD()
#define TAU_PROFILE_EXIT(message) (void)(message);

/* These have no meaning here. */
#define TAU_DB_MERGED_DUMP() TAU_CALL((Tau_note("no merged dump"), Tau_dump()));
#define TAU_DB_PURGE() TAU_NOTE("no purge");
#define TAU_PROFILE_CALLSTACK() TAU_NOTE("no call stack");

#endif
