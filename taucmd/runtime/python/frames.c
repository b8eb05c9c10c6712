/* Reading a thread's Python frames from its own signal handler, where the C API cannot be used. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "core/label.h"
#include "core/modules.h"
#include "python/cpython.h"

#define MAX_FRAMES 256
#define MAX_TEXT 400
#define CACHE_BITS 12
#define PAGE 4096

/* Offsets, from each version's headers, for 64-bit builds with the GIL. */
static const struct layout {
  const char *version;
  int frame, in_cframe;            /* in the thread state; and if that is a C frame, in that */
  int previous, code, instruction; /* in a frame */
  int name, file, line, bytecode;  /* in a code object; without `bytecode`, `instruction` counts */
  int step;                        /* bytes per count */
  int ascii_text, other_text;      /* in a string */
} layouts[] =
    {
        {"3.9.", 24, -1, 24, 32, 104, 112, 104, 40, 0, 1, 48, 72},
        {"3.10.", 24, -1, 24, 32, 96, 112, 104, 40, 0, 2, 48, 72},
        {"3.11.", 56, 8, 48, 32, 56, 128, 112, 72, 184, 0, 48, 72},
        {"3.12.", 56, 0, 8, 0, 56, 128, 112, 68, 192, 0, 40, 56},
        {"3.13.", 72, -1, 8, 0, 56, 128, 112, 68, 200, 0, 40, 56},
        {"3.14.", 72, -1, 8, 0, 56, 128, 112, 68, 208, 0, 40, 56},
},
  *layout;
enum { OBJECT_TYPE = 8, OBJECT_SIZE = 16, STRING_STATE = 32, CODE_SIZE = 184, FRAME_SIZE = 112 };

static const char *(*thread_state)(void);
static int (*line_at)(const void *code, int offset);
static const void *code_type, *string_type;
static uintptr_t evaluator_start, evaluator_end;

#define FIELD(type, object, offset) (*(type const *)((const char *)(object) + (offset)))

/* A signal can find a frame half made or half gone, so its pointers are tried before they are
 * followed. */
struct tried {
  uintptr_t pages[16];
};

static bool is_readable(struct tried *tried, const void *object, size_t size) {
  uintptr_t at = (uintptr_t)object;
  if (at < PAGE || at % 8) return false;
  for (uintptr_t page = at / PAGE; tried && page <= (at + size - 1) / PAGE; page++) {
    uintptr_t *known = &tried->pages[page % TAU_LENGTH(tried->pages)];
    if (*known != page && !tau_is_readable(page * PAGE)) return false;
    *known = page;
  }
  return true;
}

static char *put_utf8(char *at, uint32_t c) {
  int more = (c > 0x7f) + (c > 0x7ff) + (c > 0xffff);
  *at++ = (char)(more ? (0xff80 >> more | c >> 6 * more) : c);
  while (more--) *at++ = (char)(0x80 | (c >> 6 * more & 0x3f));
  return at;
}

static bool read_string(struct tried *tried, const char *string, char text[MAX_TEXT]) {
  if (!is_readable(tried, string, 48) || FIELD(void *, string, OBJECT_TYPE) != string_type)
    return false;
  unsigned state = FIELD(uint8_t, string, STRING_STATE), width = state >> 2 & 7;
  size_t length = FIELD(size_t, string, OBJECT_SIZE);
  size_t start = (size_t)(state & 64 ? layout->ascii_text : layout->other_text);
  length = length < MAX_TEXT ? length : MAX_TEXT;
  if (!(state & 32) || width > 4 || !is_readable(tried, string, start + length * width))
    return false;
  char *at = text;
  for (size_t i = 0; i < length && at < text + MAX_TEXT - 5; i++) {
    uint32_t c = 0;
    memcpy(&c, string + start + i * width, width);
    at = put_utf8(at, c);
  }
  *at = '\0';
  return true;
}

/* Every module's code has the same name, so it gets that of its file. */
static void name_module(char name[MAX_TEXT], const char *file) {
  const char *start = file + strlen(file);
  for (int slashes = strstr(file, "/__init__.py") ? 2 : 1; start > file; start--)
    if (start[-1] == '/' && !--slashes) break;
  strcpy(mempcpy(stpcpy(name, "<module "), start, strnlen(start, MAX_TEXT - 16)), ">");
}

static const char *describe(struct tried *tried, const void *code, int line) {
  char name[MAX_TEXT], file[MAX_TEXT];
  if (line <= 0 || !read_string(tried, FIELD(char *, code, layout->name), name) ||
      !read_string(tried, FIELD(char *, code, layout->file), file))
    return NULL;
  if (strcmp(file, "<shim>") == 0 || strstr(file, "/taucmd_regions.py")) return NULL;
  if (strcmp(name, "<module>") == 0) name_module(name, file);
  return tau_label(name, "TAU_PYTHON", file, line);
}

/* Threads share the cache without a lock: an entry that two wrote at once fails its check. */
static const char *label_of(struct tried *tried, const void *code) {
  static struct {
    _Atomic uintptr_t check, label;
  } cache[1 << CACHE_BITS];
  int line = FIELD(int, code, layout->line);
  uintptr_t identity = tau_hash(FIELD(uintptr_t, code, layout->name) + (uintptr_t)line,
                                FIELD(uintptr_t, code, layout->file), 0);
  __typeof__(*cache) *entry = &cache[identity >> (64 - CACHE_BITS)];
  uintptr_t label = entry->label;
  if ((entry->check ^ label) != identity) {
    entry->label = label = (uintptr_t)describe(tried, code, line);
    entry->check = identity ^ label;
  }
  return (const char *)label;
}

const char *tau_python_label(const void *code) { return label_of(NULL, code); }

static const char *innermost_frame(struct tried *tried) {
  const char *state = thread_state();
  if (!is_readable(tried, state, 80)) return NULL;
  const char *frame = FIELD(char *, state, layout->frame);
  if (layout->in_cframe < 0) return frame;
  return is_readable(tried, frame, 16) ? FIELD(char *, frame, layout->in_cframe) : NULL;
}

/* NULL for the frames that the interpreter keeps for itself, and for a code object that was freed:
 * its count of references is then a pointer, or 0. */
static const void *code_of(struct tried *tried, const char *frame) {
  const void *code = (void *)(FIELD(uintptr_t, frame, layout->code) & ~(uintptr_t)3);
  if (!is_readable(tried, code, CODE_SIZE) || FIELD(void *, code, OBJECT_TYPE) != code_type)
    return NULL;
  uint64_t references = FIELD(uint64_t, code, 0) & ((UINT64_C(1) << 48) - 1);
  return references && references <= UINT32_MAX ? code : NULL;
}

static int line_of(const char *frame, const void *code) {
  if (!layout->bytecode)
    return line_at(code, FIELD(int, frame, layout->instruction) * layout->step);
  size_t offset =
      FIELD(size_t, frame, layout->instruction) - (size_t)code - (size_t)layout->bytecode;
  return offset < 2 * FIELD(size_t, code, OBJECT_SIZE) ? line_at(code, (int)offset) : 0;
}

/* Innermost first. Returns how many there are, which can be more than were kept. */
static size_t collect(struct tried *tried, const char *frames[MAX_FRAMES]) {
  size_t count = 0, size = layout->bytecode ? 64 : FRAME_SIZE;
  const char *frame = innermost_frame(tried);
  for (int steps = 0; steps < 20000 && is_readable(tried, frame, size); steps++) {
    const void *code = code_of(tried, frame);
    if (code && label_of(tried, code) && count++ < MAX_FRAMES) frames[count - 1] = frame;
    frame = FIELD(char *, frame, layout->previous);
  }
  return count;
}

size_t tau_python_depth(void) {
  const char *frames[MAX_FRAMES];
  return collect(NULL, frames);
}

struct tau_node *tau_add_python_frames(struct tau_table *table, struct tau_node *parent,
                                       size_t skip, bool wary) {
  const char *frames[MAX_FRAMES];
  struct tried pages = {{0}}, *tried = wary ? &pages : NULL;
  size_t count = collect(tried, frames);
  count = count > skip ? count - skip : count > 0;
  if (count > MAX_FRAMES) parent = tau_marker(table, parent, TAU_CUT);
  for (size_t i = count < MAX_FRAMES ? count : MAX_FRAMES; i-- > 0;) {
    const void *code = code_of(tried, frames[i]);
    const char *label = code ? label_of(tried, code) : NULL;
    if (label) parent = tau_script_frame(table, parent, label, line_of(frames[i], code));
  }
  return parent;
}

/* Python's frames, then the machine's that are inside the innermost: extensions and libraries. */
bool tau_python_path(const struct tau_path *path, struct tau_node **leaf) {
  const struct tau_stack *stack = path->stack;
  size_t inner = 0;
  while (inner < stack->count &&
         stack->pcs[inner] - evaluator_start >= evaluator_end - evaluator_start)
    inner++;
  /* Hand-written code, as in a BLAS, often cannot be unwound. Python's frames are known anyway. */
  bool is_cut = inner == stack->count;
  struct tried pages = {{0}};
  if (is_cut && (stack->complete || !innermost_frame(&pages))) return false;
  size_t skip = tau_is_loose(path->timer) ? path->timer->anchor : 0;
  *leaf = tau_add_python_frames(path->table, path->parent, skip, path->ucontext != NULL);
  if (is_cut && *leaf) *leaf = tau_marker(path->table, *leaf, TAU_CUT);
  const struct tau_module *interpreter = tau_module_at(evaluator_start);
  while (inner-- > 0)
    if (tau_module_at(stack->pcs[inner]) != interpreter)
      *leaf = tau_child(path->table, *leaf, TAU_FRAME, stack->pcs[inner]);
  return true;
}

bool tau_python_frames_start(void) {
  const char *(*version)(void) = dlsym(RTLD_DEFAULT, "Py_GetVersion");
  void *evaluator = dlsym(RTLD_DEFAULT, "_PyEval_EvalFrameDefault");
  Dl_info object;
  ElfW(Sym) *symbol = NULL;
  if (!version || !evaluator || !dladdr1(evaluator, &object, (void **)&symbol, RTLD_DL_SYMENT) ||
      !symbol || strstr(version(), "free-threading"))
    return false;
  for (size_t i = 0; i < TAU_LENGTH(layouts); i++)
    if (strncmp(version(), layouts[i].version, strlen(layouts[i].version)) == 0)
      layout = &layouts[i];
  evaluator_start = (uintptr_t)evaluator;
  evaluator_end = evaluator_start + symbol->st_size;
  thread_state = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
  line_at = dlsym(RTLD_DEFAULT, "PyCode_Addr2Line");
  code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
  string_type = dlsym(RTLD_DEFAULT, "PyUnicode_Type");
  return layout && thread_state && line_at;
}
