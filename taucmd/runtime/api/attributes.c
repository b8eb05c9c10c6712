/* Making timers, and changing their names and groups.
 *
 * A label is a key of the call tree, so it never changes. A renaming is a fact, which
 * taucmd/finishing/raw.py applies. It therefore covers the calls before it, as TAU's does. */
#include <stdio.h>
#include <string.h>

#include "api/api.h"
#include "api/index.h"
#include "core/label.h"
#include "core/store.h"

#define MAX_RENAMINGS 100000
#define MAX_LABEL (4 * TAU_MAX_NAME)

struct attributes {
  const char *label;
  const char *_Atomic shown;
  const char *_Atomic texts[TAU_TIMERS_GROUP_NAME + 1];
  _Atomic TauGroup_t group;
  atomic_bool has_new_name;
  /* What Tau_timer gives for this one's arguments, now that it has another name. */
  struct attributes *_Atomic successor;
};

static atomic_uint renamings;

static const char *field_after(const char *field) {
  field += strcspn(field, TAU_FIELD_END);
  return *field ? field + 1 : field;
}

static const char *copy_of_field(const char *field) {
  char text[TAU_MAX_NAME + 1];
  tau_label_name(field, text, sizeof text);
  return tau_label_like(text);
}

static struct attributes *keep(const char *label, const char *name, const char *type,
                               TauGroup_t group) {
  struct attributes first = {
      .label = label,
      .shown = label,
      .texts = {copy_of_field(name), copy_of_field(type), copy_of_field(field_after(label))},
      .group = group};
  return tau_index_keep(TAU_ATTRIBUTES, (uintptr_t)label, &first, sizeof first);
}

static struct attributes *find(const char *label) {
  return tau_index_find(TAU_ATTRIBUTES, (uintptr_t)label);
}

/* Events, and timers that were started by name, get theirs when they first need them. */
static struct attributes *attributes_of(const char *label) {
  struct attributes *found = label ? find(label) : NULL;
  return found || !label ? found : keep(label, label, "", TAU_USER);
}

static void note_renaming(void *value) {
  const struct attributes *timer = value;
  char key[MAX_LABEL];
  snprintf(key, sizeof key, "renamed:%s", timer->label);
  tau_fact(key, timer->shown);
}

static void repeat_renaming(void *value) {
  const struct attributes *timer = value;
  if (timer->shown != timer->label) note_renaming(value);
}

void tau_repeat_renamings(void) {
  if (renamings) tau_index_each(TAU_ATTRIBUTES, repeat_renaming);
}

static bool may_rename(void) {
  if (renamings < MAX_RENAMINGS) return ++renamings;
  Tau_note("too many renamings");
  return false;
}

static const char *joined(char text[TAU_MAX_NAME], const char *name, const char *type) {
  int length = snprintf(text, TAU_MAX_NAME, "%.400s %.190s", name, type);
  while (length && text[length - 1] == ' ') text[--length] = '\0';
  return text;
}

/* A program may make timers under one provisional name, and then name each. */
static const char *label_for_next(struct attributes *first, const char *name, const char *type) {
  struct attributes *latest = first->successor ? first->successor : first;
  char text[MAX_LABEL];
  if (!latest->has_new_name || !may_rename()) return latest->label;
  snprintf(text, sizeof text, "%s" TAU_FIELD_END TAU_FIELD_END "%u", first->label, renamings);
  struct attributes *next = keep(tau_label_like(text), name, type, first->group);
  if (!next) return latest->label;
  next->shown = first->label;
  note_renaming(next);
  first->successor = next;
  return next->label;
}

/* The macros pass the text of their argument, which says little if the program named the group. */
static const char *label_of(const char *name, TauGroup_t group, const char *group_name) {
  char text[TAU_MAX_NAME];
  const char *own = tau_name_of_group(group);
  if (!own) return tau_label(name, group_name, NULL, 0);
  snprintf(text, sizeof text, "%.500s%s", own,
           strstr(group_name, TAU_AS_PHASE) ? TAU_AS_PHASE : "");
  return tau_label(name, text, NULL, 0);
}

void *Tau_timer(const char *name, const char *type, TauGroup_t group, const char *group_name) {
  char text[TAU_MAX_NAME];
  if (!name) return NULL;
  if (!type) type = "";
  const char *label = label_of(joined(text, name, type), group, group_name ? group_name : "");
  struct attributes *first = find(label);
  if (first) return (void *)label_for_next(first, name, type);
  keep(label, name, type, group);
  if (group == TAU_DISABLE) tau_api_checks_starts = tau_api_skips_some = true;
  return (void *)label;
}

const char *Tau_timer_attribute(void *handle, enum Tau_attribute which) {
  const struct attributes *timer = attributes_of(handle);
  return timer ? timer->texts[which] : "";
}

/* The file and the line stay as they are. */
static void show_anew(struct attributes *timer) {
  char name[TAU_MAX_NAME], text[MAX_LABEL];
  const char *place = field_after(field_after(timer->shown));
  snprintf(text, sizeof text, "%s" TAU_FIELD_END "%s%s%s",
           joined(name, timer->texts[TAU_TIMERS_NAME], timer->texts[TAU_TIMERS_TYPE]),
           timer->texts[TAU_TIMERS_GROUP_NAME], *place ? TAU_FIELD_END : "", place);
  timer->shown = tau_label_like(text);
  if (tau_attach()) note_renaming(timer);
}

void Tau_set_timer_attribute(void *handle, enum Tau_attribute which, const char *text) {
  struct attributes *timer = text ? attributes_of(handle) : NULL;
  if (!timer || strncmp(timer->texts[which], text, TAU_MAX_NAME) == 0 || !may_rename()) return;
  timer->texts[which] = copy_of_field(text);
  if (which == TAU_TIMERS_NAME) timer->has_new_name = true;
  show_anew(timer);
}

TauGroup_t Tau_timer_group(void *handle) {
  const struct attributes *timer = find(handle);
  return timer ? timer->group : TAU_USER;
}

void Tau_set_timer_group(void *handle, TauGroup_t group) {
  struct attributes *timer = attributes_of(handle);
  if (timer) timer->group = group;
  if (group == TAU_DISABLE) tau_api_checks_starts = tau_api_skips_some = true;
}

const char *tau_shown_label(const char *label) {
  const struct attributes *timer = renamings ? find(label) : NULL;
  return timer ? timer->shown : label;
}

/* A node's key can be a literal in a library that has gone, so this reads the store's copy. */
const char *tau_shown_label_of(const struct tau_node *node) {
  bool has_label = node->kind == TAU_NAMED || node->kind == TAU_LIBRARY || node->kind == TAU_EVENT;
  if (!has_label || !node->address) return NULL;
  const char *text = (const char *)node->address + sizeof(struct tau_block);
  return renamings ? tau_shown_label(tau_label_like(text)) : text;
}
