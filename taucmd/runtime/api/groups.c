/* Switching timers off and on: all of them, or by their groups. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "api/api.h"
#include "compiler/hooks.h"
#include "core/label.h"
#include "core/store.h"
#include "core/timer.h"

#define ALL_GROUPS (~(TauGroup_t)0)
#define FIRST_OWN_BIT 32
#define PREFIX "TAU_"
#define GROUP(name) {#name, TAU_##name}

/* A word of --profile means the first of these that it starts. */
static const struct {
  const char *name;
  TauGroup_t bits;
} predefined[] = {GROUP(USER),     GROUP(USER1),         GROUP(USER2),
                  GROUP(USER3),    GROUP(USER4),         GROUP(MESSAGE),
                  GROUP(PETE),     GROUP(VIZ),           GROUP(ASSIGN),
                  GROUP(IO),       GROUP(FIELD),         GROUP(LAYOUT),
                  GROUP(SPARSE),   GROUP(DOMAINMAP),     GROUP(UTILITY),
                  GROUP(REGION),   GROUP(PARTICLE),      GROUP(MESHES),
                  GROUP(SUBFIELD), GROUP(COMMUNICATION), GROUP(DESCRIPTOR_OVERHEAD),
                  GROUP(BLITZ),    GROUP(HPCXX),         GROUP(PYTHON),
                  GROUP(KOKKOS),   GROUP(FFT),           GROUP(ACLMPL),
                  GROUP(PAWS1),    GROUP(PAWS2),         GROUP(PAWS3),
                  GROUP(DEFAULT)};

static const char *_Atomic own_names[64 - FIRST_OWN_BIT];
static _Atomic TauGroup_t enabled_groups = ALL_GROUPS;

static TauGroup_t widened(TauGroup_t group) {
  return (group & TAU_DEFAULT) == TAU_DEFAULT ? ALL_GROUPS : group;
}

bool tau_group_is_on(TauGroup_t group) { return widened(group) & enabled_groups; }

const char *tau_name_of_group(TauGroup_t group) {
  bool is_one_own = group >> FIRST_OWN_BIT && !(group & (group - 1));
  return is_one_own ? own_names[__builtin_ctzl(group) - FIRST_OWN_BIT] : NULL;
}

static TauGroup_t own_group(const char *name) {
  const char *copy = tau_label_like(name);
  for (size_t i = 0; i < TAU_LENGTH(own_names); i++) {
    const char *found = own_names[i];
    if (!found && atomic_compare_exchange_strong(&own_names[i], &found, copy)) found = copy;
    if (found == copy) return (TauGroup_t)1 << (FIRST_OWN_BIT + i);
  }
  Tau_note("too many groups");
  return TAU_USER;
}

TauGroup_t Tau_group_named(const char *name) {
  char text[TAU_MAX_NAME];
  if (!name) return TAU_DEFAULT;
  tau_label_name(name, text, sizeof text);
  bool has_prefix = strncmp(text, PREFIX, strlen(PREFIX)) == 0;
  for (size_t i = 0; has_prefix && i < TAU_LENGTH(predefined); i++)
    if (strcmp(text + strlen(PREFIX), predefined[i].name) == 0) return predefined[i].bits;
  return own_group(text);
}

void Tau_set_enabled(int enabled) {
  if (!enabled) tau_cannot_patch = tau_api_skips_some = true;
  tau_paused = !enabled;
}

void Tau_set_groups_enabled(TauGroup_t groups, int enabled) {
  if (enabled) {
    enabled_groups |= widened(groups);
    return;
  }
  tau_api_checks_starts = tau_api_skips_some = true;
  enabled_groups &= ~widened(groups);
}

/* The program may not have named its own groups yet, so a word also stands for one of those. */
static TauGroup_t groups_meant_by(const char *word) {
  char *end;
  unsigned long number = strtoul(word, &end, 10);
  if (!*end && number < FIRST_OWN_BIT) return TAU_GROUP_0 >> number;
  for (size_t i = 0; i < TAU_LENGTH(predefined); i++)
    if (strncasecmp(word, predefined[i].name, strlen(word)) == 0)
      return predefined[i].bits | Tau_group_named(word);
  return Tau_group_named(word);
}

static void keep_only(const char *list) {
  char words[TAU_MAX_NAME];
  snprintf(words, sizeof words, "%s", list);
  Tau_set_groups_enabled(TAU_DEFAULT, false);
  for (char *rest = words, *word; (word = strsep(&rest, "+"));)
    if (*word) Tau_set_groups_enabled(groups_meant_by(word), true);
  if (tau_attach()) tau_fact("only groups", list);
}

/* Where the option is, or 0. */
static int obey_option(int count, const char *const *arguments) {
  for (int i = 1; arguments && i + 1 < count && arguments[i] && arguments[i + 1]; i++)
    if (strcmp(arguments[i], "--profile") == 0 && *arguments[i + 1] != '-') {
      keep_only(arguments[i + 1]);
      return i;
    }
  return 0;
}

void Tau_read_arguments(int count, const char *const *arguments) { obey_option(count, arguments); }

void Tau_take_arguments(int *count, char **arguments) {
  int at = obey_option(*count, (const char *const *)arguments);
  if (!at) return;
  *count -= 2;
  memmove(arguments + at, arguments + at + 2, (size_t)(*count - at) * sizeof *arguments);
  arguments[*count] = NULL;
}
