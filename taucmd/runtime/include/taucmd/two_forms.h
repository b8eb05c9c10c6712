/* Macros that take two lists of arguments. Mostly TAU's guide has one, and its headers the other.
 */
#ifndef TAUCMD_TWO_FORMS_H
#define TAUCMD_TWO_FORMS_H

/* C89 and C++98 would warn of every `...` here. */
#pragma GCC system_header

#include "mappings.h"

#define TAU_FIRST(first, ...) first
#define TAU_SECOND(first, second, ...) second
#define TAU_FIFTH(first, second, third, fourth, fifth, ...) fifth

/* With a program's arguments, or with their addresses. Programs also pass 0 or NULL for none. */
TAU_UNTIMED static __inline__ void Tau_obey_arguments(int are_addresses, long count,
                                                      const void *arguments) {
  if (!count || !arguments) return;
  if (are_addresses)
    TAU_CALL(Tau_take_arguments((int *)count, *(char **const *)arguments));
  else
    TAU_CALL(Tau_read_arguments((int)count, (const char *const *)arguments));
}
#define TAU_IS_POINTER(value) (__builtin_classify_type(value) == __builtin_classify_type((int *)0))
#define TAU_INIT(count, arguments)                                                                 \
  Tau_obey_arguments(TAU_IS_POINTER(count), (long)(count), (const void *)(arguments));
#define TAU_PROFILE_INIT(count, arguments) TAU_INIT(count, arguments)

/* With a handle first, or for the rest of the block. */
#define TAU_DYNAMIC_PHASE(...)                                                                     \
  TAU_FIFTH(__VA_ARGS__, TAU_PHASE_CREATE_DYNAMIC, TAU_DYNAMIC_SCOPED_PHASE, ~)(__VA_ARGS__)

/* With or without a thread. */
#define TAU_MAPPING_PROFILE_TIMER(timer, ...) void *timer = TAU_FIRST(__VA_ARGS__, ~);
#define TAU_MAPPING_PROFILE_START(...) TAU_PROFILE_START(TAU_FIRST(__VA_ARGS__, ~))
#define TAU_MAPPING_PROFILE_STOP(...) TAU_GLOBAL_TIMER_STOP()

/* As a value, or into a variable. TAU_TWO_MORE is called only if no variable comes between. */
#define TAU_TWO_MORE() ~, TAU_AS_VALUE
#define TAU_SECOND_OF(...) TAU_SECOND(__VA_ARGS__)
#define TAU_AS_VALUE(variable, value) value
#define TAU_INTO(variable, value) ((variable) = value)
#define TAU_GIVE(variable, call)                                                                   \
  TAU_SECOND_OF(TAU_TWO_MORE variable(), TAU_INTO, ~)(variable, TAU_ANSWER(call, 0))
#define TAU_PROFILE_GET_NODE(...) TAU_GIVE(__VA_ARGS__, Tau_get_node())
#define TAU_PROFILE_GET_CONTEXT(...) TAU_GIVE(__VA_ARGS__, Tau_get_context())
#define TAU_PROFILE_GET_THREAD(...) TAU_GIVE(__VA_ARGS__, Tau_get_thread())

#endif
