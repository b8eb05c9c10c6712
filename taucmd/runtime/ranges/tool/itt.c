/* ITT's collector: each copy of ITT in the process hands over its list of functions to fill. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "ranges/ranges.h"

#define BUCKETS 1021
#define MAX_NAME 600

struct function {
  const char *name;
  void **slot, *at_first, *when_absent;
  int group;
};

/* The start of its __itt_global. */
struct library {
  char magic[8];
  long version[3], flags[3];
  pthread_mutex_t mutex;
  void *handle, *on_error, *paths;
  struct function *functions;
};

struct id {
  uint64_t words[3];
};

/* ITT makes these itself until it has loaded us. The last three fields are the collector's. */
struct string {
  const char *text, *wide;
  int unused;
  const char *label;
  struct string *next;
};

struct domain {
  int is_enabled;
  struct string name;
};

static const char *label_of(const struct string *name) {
  return name && name->label ? name->label : tau_range_label(name ? name->text : NULL, TAU_ITT);
}

/* One for each name, for good. It serves as that name's string too. */
static struct domain *create_domain(const char *text) {
  static struct string *buckets[BUCKETS];
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (!text) return NULL;
  const char *label = tau_range_label(text, TAU_ITT);
  pthread_mutex_lock(&lock);
  struct string **bucket = &buckets[(uintptr_t)label % BUCKETS], *name = *bucket;
  while (name && name->label != label) name = name->next;
  struct domain *domain = NULL;
  if (name) {
    domain = (struct domain *)((char *)name - offsetof(struct domain, name));
  } else if ((domain = malloc(sizeof *domain))) {
    *domain = (struct domain){1, {strndup(text, MAX_NAME), .label = label, .next = *bucket}};
    *bucket = &domain->name;
  }
  pthread_mutex_unlock(&lock);
  return domain;
}

static struct string *create_string(const char *text) {
  struct domain *domain = create_domain(text);
  return domain ? &domain->name : NULL;
}

static void begin_task(const struct domain *domain, struct id id, struct id parent,
                       const struct string *name) {
  (void)id, (void)parent;
  TAU_RANGE_BEGIN(label_of(name), domain);
}

static void begin_unnamed_task(const struct domain *domain) {
  TAU_RANGE_BEGIN(label_of(NULL), domain);
}

static void end_task(const struct domain *domain) { tau_range_end(domain, NULL); }

static uint64_t number_of(const struct domain *domain, struct id id) {
  uint64_t number = (uintptr_t)domain;
  for (int i = 0; i < 3; i++) number = (number ^ number >> 32) * 0x9e3779b97f4a7c15 + id.words[i];
  return number;
}

static void begin_overlapped(const struct domain *domain, struct id id, struct id parent,
                             const struct string *name) {
  (void)parent;
  TAU_RANGE_START(label_of(name), number_of(domain, id));
}

static void end_overlapped(const struct domain *domain, struct id id) {
  tau_range_stop(number_of(domain, id));
}

/* A frame has its domain's name. */
static void begin_frame(const struct domain *domain, const struct id *id) {
  TAU_RANGE_START(label_of(&domain->name), number_of(domain, id ? *id : (struct id){{0}}));
}

static void end_frame(const struct domain *domain, const struct id *id) {
  tau_range_stop(number_of(domain, id ? *id : (struct id){{0}}));
}

static void mark(const struct domain *domain, struct id id, const struct string *name) {
  (void)id;
  TAU_RANGE_BEGIN(label_of(name), domain);
  tau_range_end(domain, NULL);
}

static const struct {
  const char *name;
  void *function;
} ours[] = {
    {"__itt_domain_create", create_domain},
    {"__itt_string_handle_create", create_string},
    {"__itt_task_begin", begin_task},
    {"__itt_task_begin_fn", begin_unnamed_task},
    {"__itt_task_end", end_task},
    {"__itt_task_begin_overlapped", begin_overlapped},
    {"__itt_task_end_overlapped", end_overlapped},
    {"__itt_frame_begin_v3", begin_frame},
    {"__itt_frame_end_v3", end_frame},
    {"__itt_marker", mark},
};

TAU_EXPORT void __itt_api_init(struct library *library, int groups) {
  for (struct function *each = library->functions; each->name; each++) {
    void *function = each->when_absent;
    for (size_t i = 0; each->group & groups && i < TAU_LENGTH(ours); i++)
      if (strcmp(each->name, ours[i].name) == 0) function = ours[i].function;
    *each->slot = function;
  }
}
