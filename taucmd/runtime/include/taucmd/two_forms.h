/* Macros that TAU's guide gives one list of arguments, and TAU's headers another. Both work. */
#ifndef TAUCMD_TWO_FORMS_H
#define TAUCMD_TWO_FORMS_H

/* C89 and C++98 would warn of every `...` here. */
#pragma GCC system_header

#include "mappings.h"

#define TAU_FIRST(first, ...) first
#define TAU_SECOND(first, second, ...) second
#define TAU_FIFTH(first, second, third, fourth, fifth, ...) fifth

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
