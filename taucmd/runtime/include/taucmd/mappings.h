/* Mappings: timers that are found again by a key, so that code which runs later, or elsewhere, is
 * charged to the statement or the object that caused it. The thread that a macro takes is always
 * the calling one. */
#ifndef TAUCMD_MAPPINGS_H
#define TAUCMD_MAPPINGS_H

#include "process.h"
#include "timers.h"

TAU_BEGIN_FUNCTIONS
/* Returns `timer`. */
void *Tau_map_timer(unsigned long key, void *timer);
/* NULL if the key has none. Starting and stopping that does nothing. */
void *Tau_mapped_timer(unsigned long key);
TAU_END_FUNCTIONS

#define TAU_NEW_MAPPING(key, name, type, group, text)                                              \
  Tau_map_timer(key, TAU_NEW_TIMER(name, type, group, TAU_TEXT(text)))

#define TAU_MAPPING(statement, key)                                                                \
  {                                                                                                \
    TAU_SCOPE_OF(TAU_NEW_MAPPING(key, #statement, "", TAU_DEFAULT, "TAU_DEFAULT"))                 \
    statement;                                                                                     \
  }
#define TAU_MAPPING_REGISTER(name, key)                                                            \
  TAU_CALL(TAU_NEW_MAPPING(key, name, "", TAU_DEFAULT, "TAU_DEFAULT"));
#define TAU_MAPPING_CREATE(name, type, key, group_name, thread)                                    \
  TAU_CALL(TAU_NEW_MAPPING(key, name, type, TAU_DEFAULT, group_name));
#define TAU_MAPPING_CREATE1(name, type, key, group, group_name, thread)                            \
  TAU_CALL(TAU_NEW_MAPPING(key, name, type, group, group_name));
#define TAU_MAPPING_TIMER_CREATE(timer, name, type, group, group_name)                             \
  TAU_CALL(timer = TAU_NEW_TIMER(name, type, group, TAU_TEXT(group_name)));

/* It is there under every measurement, so that a class which holds one has one layout. */
#define TAU_MAPPING_OBJECT(object) void *object;
#define TAU_MAPPING_LINK(object, key) object = TAU_ANSWER(Tau_mapped_timer(key), 0);
#define TAU_MAPPING_PROFILE(object) TAU_SCOPE_OF(object)
#define TAU_MAPPING_PROFILE_STOP_TIMER(timer, thread) TAU_PROFILE_STOP(timer)

#define TAU_MAPPING_PROFILE_EXIT(message, thread) TAU_PROFILE_EXIT(message)
#define TAU_MAPPING_DB_DUMP(thread) TAU_DB_DUMP()
#define TAU_MAPPING_DB_PURGE(thread) TAU_DB_PURGE()
#define TAU_MAPPING_PROFILE_SET_NODE(node, thread) TAU_PROFILE_SET_NODE(node)
#define TAU_MAPPING_PROFILE_SET_NAME TAU_PROFILE_TIMER_SET_NAME
#define TAU_MAPPING_PROFILE_SET_TYPE TAU_PROFILE_TIMER_SET_TYPE
#define TAU_MAPPING_PROFILE_SET_GROUP TAU_PROFILE_TIMER_SET_GROUP
#define TAU_MAPPING_PROFILE_SET_GROUP_NAME TAU_PROFILE_TIMER_SET_GROUP_NAME
#define TAU_MAPPING_PROFILE_GET_NAME TAU_PROFILE_TIMER_GET_NAME
#define TAU_MAPPING_PROFILE_GET_TYPE TAU_PROFILE_TIMER_GET_TYPE
#define TAU_MAPPING_PROFILE_GET_GROUP TAU_PROFILE_TIMER_GET_GROUP
#define TAU_MAPPING_PROFILE_GET_GROUP_NAME TAU_PROFILE_TIMER_GET_GROUP_NAME

#endif
