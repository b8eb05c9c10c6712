/* Groups, by which a program switches some of its timers off and on. */
#ifndef TAUCMD_GROUPS_H
#define TAUCMD_GROUPS_H

#include "calls.h"

/* A bit for each group. Those that a program names have the upper 32. */
typedef unsigned long TauGroup_t;

#define TAU_DEFAULT 0xffffffffUL /* in every group */
#define TAU_DISABLE 0x00000000UL /* in none */
#define TAU_MESSAGE 0x00000001UL
#define TAU_PETE 0x00000002UL
#define TAU_VIZ 0x00000004UL
#define TAU_ASSIGN 0x00000008UL
#define TAU_IO 0x00000010UL
#define TAU_FIELD 0x00000020UL
#define TAU_LAYOUT 0x00000040UL
#define TAU_SPARSE 0x00000080UL
#define TAU_DOMAINMAP 0x00000100UL
#define TAU_UTILITY 0x00000200UL
#define TAU_REGION 0x00000400UL
#define TAU_PARTICLE 0x00000800UL
#define TAU_MESHES 0x00001000UL
#define TAU_SUBFIELD 0x00002000UL
#define TAU_COMMUNICATION 0x00004000UL
#define TAU_DESCRIPTOR_OVERHEAD 0x00008000UL
#define TAU_BLITZ 0x00010000UL
#define TAU_HPCXX 0x00020000UL
#define TAU_PYTHON 0x00040000UL
#define TAU_KOKKOS 0x00080000UL
#define TAU_FFT 0x00100000UL
#define TAU_ACLMPL 0x00200000UL
#define TAU_PAWS1 0x00400000UL
#define TAU_PAWS2 0x00800000UL
#define TAU_PAWS3 0x01000000UL
#define TAU_USER4 0x08000000UL
#define TAU_USER3 0x10000000UL
#define TAU_USER2 0x20000000UL
#define TAU_USER1 0x40000000UL
#define TAU_USER 0x80000000UL

#define TAU_GROUP_0 0x80000000UL
#define TAU_GROUP_1 0x40000000UL
#define TAU_GROUP_2 0x20000000UL
#define TAU_GROUP_3 0x10000000UL
#define TAU_GROUP_4 0x08000000UL
#define TAU_GROUP_5 0x04000000UL
#define TAU_GROUP_6 0x02000000UL
#define TAU_GROUP_7 0x01000000UL
#define TAU_GROUP_8 0x00800000UL
#define TAU_GROUP_9 0x00400000UL
#define TAU_GROUP_10 0x00200000UL
#define TAU_GROUP_11 0x00100000UL
#define TAU_GROUP_12 0x00080000UL
#define TAU_GROUP_13 0x00040000UL
#define TAU_GROUP_14 0x00020000UL
#define TAU_GROUP_15 0x00010000UL
#define TAU_GROUP_16 0x00008000UL
#define TAU_GROUP_17 0x00004000UL
#define TAU_GROUP_18 0x00002000UL
#define TAU_GROUP_19 0x00001000UL
#define TAU_GROUP_20 0x00000800UL
#define TAU_GROUP_21 0x00000400UL
#define TAU_GROUP_22 0x00000200UL
#define TAU_GROUP_23 0x00000100UL
#define TAU_GROUP_24 0x00000080UL
#define TAU_GROUP_25 0x00000040UL
#define TAU_GROUP_26 0x00000020UL
#define TAU_GROUP_27 0x00000010UL
#define TAU_GROUP_28 0x00000008UL
#define TAU_GROUP_29 0x00000004UL
#define TAU_GROUP_30 0x00000002UL
#define TAU_GROUP_31 0x00000001UL

TAU_BEGIN_FUNCTIONS
TauGroup_t Tau_group_named(const char *name);
void Tau_set_enabled(int enabled);
void Tau_set_groups_enabled(TauGroup_t groups, int enabled);
/* Obeys `--profile GROUP+GROUP` among a program's arguments. The second also removes it. */
void Tau_read_arguments(int count, const char *const *arguments);
void Tau_take_arguments(int *count, char **arguments);
TAU_END_FUNCTIONS

#define TAU_GET_PROFILE_GROUP(name) TAU_ANSWER(Tau_group_named(TAU_TEXT(name)), TAU_DEFAULT)
#define TAU_ENABLE_INSTRUMENTATION() TAU_CALL(Tau_set_enabled(1));
#define TAU_DISABLE_INSTRUMENTATION() TAU_CALL(Tau_set_enabled(0));
#define TAU_ENABLE_GROUP(group) TAU_CALL(Tau_set_groups_enabled(group, 1));
#define TAU_DISABLE_GROUP(group) TAU_CALL(Tau_set_groups_enabled(group, 0));
#define TAU_ENABLE_GROUP_NAME(name) TAU_CALL(Tau_set_groups_enabled(TAU_GET_PROFILE_GROUP(name), 1))
#define TAU_DISABLE_GROUP_NAME(name)                                                               \
  TAU_CALL(Tau_set_groups_enabled(TAU_GET_PROFILE_GROUP(name), 0))
#define TAU_ENABLE_ALL_GROUPS() TAU_CALL(Tau_set_groups_enabled(TAU_DEFAULT, 1))
#define TAU_DISABLE_ALL_GROUPS() TAU_CALL(Tau_set_groups_enabled(TAU_DEFAULT, 0))

#endif
