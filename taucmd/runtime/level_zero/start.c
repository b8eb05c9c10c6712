/* The loader asks for ZE_ENABLE_TRACING_LAYER once it has found a driver. Only then is the layer
 * loaded, and from beside that loader, so the two match and no other process pays for it. */
#include <dlfcn.h>
#include <level_zero/layers/zel_tracing_ddi.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "core/feature.h"
#include "core/store.h"
#include "level_zero/level_zero.h"

#define LAYER "libze_tracing_layer.so.1"

static void *loader;

void *tau_ze_function(void *_Atomic *cache, const char *name) {
  if (!*cache) *cache = dlsym(loader, name);
  return *cache;
}

static void *open_layer_beside(const char *loader_path) {
  char path[PATH_MAX];
  const char *slash = strrchr(loader_path, '/');
  snprintf(path, sizeof path, "%.*s" LAYER, slash ? (int)(slash + 1 - loader_path) : 0,
           loader_path);
  void *layer = dlopen(LAYER, RTLD_LAZY | RTLD_NOLOAD);
  if (!layer) layer = dlopen(path, RTLD_LAZY);
  return layer ? layer : dlopen(LAYER, RTLD_LAZY);
}

/* A layer that is older than our headers lacks some functions. */
static void register_callbacks(void *layer, zel_tracer_handle_t tracer) {
  for (const struct tau_ze_call *call = tau_ze_calls; call->registrar; call++) {
    ze_result_t (*add)(zel_tracer_handle_t, zel_tracer_reg_t, tau_ze_callback *) =
        dlsym(layer, call->registrar);
    if (!add) continue;
    add(tracer, ZEL_REGISTER_PROLOGUE, call->before);
    add(tracer, ZEL_REGISTER_EPILOGUE, call->after);
  }
}

/* Gives the reason if it fails. */
static const char *start_tracing(const char *loader_path) {
  loader = dlopen(loader_path, RTLD_LAZY | RTLD_NOLOAD);
  void *layer = loader ? open_layer_beside(loader_path) : NULL;
  if (!layer) return "its loader has no " LAYER " beside it";
  __typeof__(&zelGetTracerApiProcAddrTable) get_table =
      dlsym(layer, "zelGetTracerApiProcAddrTable");
  zel_tracer_dditable_t table = {0};
  zel_tracer_desc_t description = {.stype = ZEL_STRUCTURE_TYPE_TRACER_DESC, .pUserData = &loader};
  zel_tracer_handle_t tracer;
  if (!get_table || get_table(ZE_API_VERSION_1_0, &table) || table.pfnCreate(&description, &tracer))
    return "its tracing layer takes no tool";
  register_callbacks(layer, tracer);
  return table.pfnSetEnabled(tracer, true) ? "its tracing layer did not start" : NULL;
}

static void offer(const char *name, char **value) {
  static atomic_bool has_tried, is_tracing;
  Dl_info asker; /* The name is a literal of the loader's. */
  if (*name != 'Z' || strcmp(name, "ZE_ENABLE_TRACING_LAYER") != 0) return;
  if (!dladdr(name, &asker) || !strstr(asker.dli_fname, "libze_loader") || !tau_attach()) return;
  if (!atomic_exchange(&has_tried, true)) {
    const char *failure = start_tracing(asker.dli_fname);
    dlerror(); /* Our failed lookups are none of the program's business. */
    if (failure) tau_fact("level zero error", failure);
    is_tracing = !failure;
  }
  if (!is_tracing) return;
  tau_gpu_is_watched = true;
  *value = "1";
}

const struct tau_feature tau_feature_level_zero = {.offer = offer};
