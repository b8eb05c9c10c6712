/* NVTX's injection: each copy of NVTX in the process hands over its tables of functions to fill. */
#include <wchar.h>

#include "ranges/ranges.h"

#define MAX_NAME 600
#define NOT_TRACKED (-2) /* what a push and a pop return when there is no tool */

enum { CALLBACKS = 1 };
enum { CORE = 1, DOMAINS = 5 };
enum { ASCII = 1, WIDE, REGISTERED };

typedef void function(void);

struct callbacks {
  size_t size;
  int (*table_of)(int module, function ****table, unsigned *count);
};

struct attributes {
  uint16_t version, size;
  uint32_t category, color_type, color, payload_type, reserved;
  uint64_t payload;
  int32_t message_type;
  const void *message;
};

/* A handle, whether of a domain or of a registered string, is a label. */
static const char *label_of_text(const char *text) { return tau_range_label(text, TAU_NVTX); }

static const char *label_of_wide(const wchar_t *text) {
  char name[MAX_NAME], *at = name;
  for (; text && *text && at < name + sizeof name - 5; text++) {
    uint32_t c = (uint32_t)*text;
    int more = (c > 0x7f) + (c > 0x7ff) + (c > 0xffff);
    *at++ = (char)(more ? (0xff80 >> more | c >> 6 * more) : c);
    while (more--) *at++ = (char)(0x80 | (c >> 6 * more & 0x3f));
  }
  *at = '\0';
  return label_of_text(name);
}

static const char *label_of_attributes(const struct attributes *given) {
  int type = given && given->size >= sizeof *given && given->message ? given->message_type : 0;
  if (type == REGISTERED) return given->message;
  if (type == WIDE) return label_of_wide(given->message);
  return label_of_text(type == ASCII ? given->message : NULL);
}

/* Each domain has its own stack of ranges. */
static const char default_domain;
static const void *owner_of(const void *domain) { return domain ? domain : &default_domain; }

static _Atomic uint64_t started;

static void stop(uint64_t number) {
  if (number) tau_range_stop(number);
}

#define CALLS(form, domain, label, ...)                                                            \
  static void mark_##form(__VA_ARGS__) {                                                           \
    TAU_RANGE_BEGIN(label, owner_of(domain));                                                      \
    tau_range_end(owner_of(domain), NULL);                                                         \
  }                                                                                                \
  static uint64_t start_##form(__VA_ARGS__) {                                                      \
    uint64_t number = ++started;                                                                   \
    (void)domain;                                                                                  \
    TAU_RANGE_START(label, number);                                                                \
    return number;                                                                                 \
  }                                                                                                \
  static int push_##form(__VA_ARGS__) {                                                            \
    TAU_RANGE_BEGIN(label, owner_of(domain));                                                      \
    return NOT_TRACKED;                                                                            \
  }

CALLS(text, NULL, label_of_text(text), const char *text)
CALLS(wide, NULL, label_of_wide(text), const wchar_t *text)
CALLS(attributes, NULL, label_of_attributes(given), const struct attributes *given)
CALLS(in_domain, domain, label_of_attributes(given), void *domain, const struct attributes *given)

static int pop_in_domain(const void *domain) {
  tau_range_end(owner_of(domain), NULL);
  return NOT_TRACKED;
}

static int pop(void) { return pop_in_domain(NULL); }

static void stop_in_domain(const void *domain, uint64_t number) {
  (void)domain;
  stop(number);
}

static const char *register_text(const void *domain, const char *text) {
  (void)domain;
  return label_of_text(text);
}

static const char *register_wide(const void *domain, const wchar_t *text) {
  (void)domain;
  return label_of_wide(text);
}

/* By NVTX's numbers for its calls. */
static void *const core[] = {
    [1] = mark_attributes, [2] = mark_text,  [3] = mark_wide, [4] = start_attributes,
    [5] = start_text,      [6] = start_wide, [7] = stop,      [8] = push_attributes,
    [9] = push_text,       [10] = push_wide, [11] = pop,
};
static void *const domains[] = {
    [1] = mark_in_domain, [2] = start_in_domain, [3] = stop_in_domain,
    [4] = push_in_domain, [5] = pop_in_domain,   [10] = register_text,
    [11] = register_wide, [12] = label_of_text,  [13] = label_of_wide,
};

static void fill(const struct callbacks *callbacks, int module, void *const *ours, size_t count) {
  function ***table;
  unsigned size;
  if (!callbacks->table_of(module, &table, &size)) return;
  for (size_t i = 0; i < count && i < size; i++)
    if (ours[i] && table[i]) *table[i] = (function *)ours[i];
}

TAU_EXPORT int InitializeInjectionNvtx2(const void *(*exported)(uint32_t table)) {
  const struct callbacks *callbacks = exported(CALLBACKS);
  if (!callbacks || callbacks->size < sizeof *callbacks) return 0;
  fill(callbacks, CORE, core, TAU_LENGTH(core));
  fill(callbacks, DOMAINS, domains, TAU_LENGTH(domains));
  return 1;
}
