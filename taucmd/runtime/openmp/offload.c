/* OpenMP's target constructs, through OMPT's device callbacks. Those come on the host, around its
 * calls of a driver. They time the work itself only on the device that is the host's own
 * processor. A GPU's times come from its maker's back end, whose calls nest in these. */
#include "openmp/offload.h"

#include <string.h>

#include "core/clock.h"
#include "core/events.h"
#include "core/settings.h"
#include "core/store.h"
#include "core/thread.h"
#include "device/device.h"

#define MAX_DEVICES 256

enum device_kind { NO_DEVICE, ON_HOST, GPU };

static _Atomic enum device_kind devices[MAX_DEVICES];
static const char copy_call[] = TAU_LABEL("OpenMP target memcpy", TAU_TARGET_GROUP);

/* Of this thread. The runtime does one thing at a time in it. */
static TAU_TLS struct {
  const char *construct;
  int device;
  uint64_t start_ticks, start_ns;
} now_in;

/* The host has a number too, but is never initialized as a device. */
static enum device_kind kind_of(int device) {
  return device >= 0 && device < MAX_DEVICES ? devices[device] : NO_DEVICE;
}

static void on_device_initialize(int device, const char *type) {
  if (device >= 0 && device < MAX_DEVICES)
    devices[device] = type && strncmp(type, "generic", strlen("generic")) == 0 ? ON_HOST : GPU;
}

static const char *construct_name(int kind) {
  switch (kind & ~TARGET_NOWAIT) {
  case TARGET_ENTER_DATA: return "OpenMP target enter data";
  case TARGET_EXIT_DATA: return "OpenMP target exit data";
  case TARGET_UPDATE: return "OpenMP target update";
  default: return "OpenMP target";
  }
}

static void on_target(int kind, int endpoint, int device) {
  if (endpoint & SCOPE_BEGIN) {
    now_in.construct = tau_located_label(construct_name(kind));
    now_in.device = device;
    tau_start_call(now_in.construct, __builtin_frame_address(0));
    /* A kernel on the host has constructs of its own, whose paths go on from here. */
    struct tau_frame *timer = tau_self ? tau_self->top : NULL;
    if (tau_target_call_frame && timer && timer->node->key == (uintptr_t)now_in.construct)
      timer->limit = tau_target_call_frame;
  }
  if (endpoint & SCOPE_END && now_in.construct) {
    tau_end_call(now_in.construct);
    now_in.construct = NULL;
  }
}

static void begin_work(void) {
  uint64_t call_start;
  tau_current_call(&call_start);
  now_in.start_ticks = tau_now();
  now_in.start_ns = tau_clock_ns(CLOCK_MONOTONIC);
}

static void end_work(int device, struct tau_device_work work) {
  if (kind_of(device) == ON_HOST) {
    work.queue = (struct tau_queue){.interface = "OpenMP", .device = (unsigned)device};
    work.call = tau_current_call(&work.start_ticks);
    work.start_ticks = now_in.start_ticks;
    work.start_ns = now_in.start_ns;
    work.ns = tau_clock_ns(CLOCK_MONOTONIC) - now_in.start_ns;
    tau_record_device_work(&work);
  } else if (!tau_gpu_is_watched) {
    static atomic_bool has_noted;
    if (!atomic_exchange(&has_noted, true)) tau_fact("offload untimed", "");
    if (work.bytes) tau_record_event(tau_self, tau_bytes_label(work.copy), (double)work.bytes);
  }
}

static void on_submit(int endpoint) {
  if (endpoint & SCOPE_BEGIN) begin_work();
  if (endpoint & SCOPE_END)
    end_work(now_in.device,
             (struct tau_device_work){.kernel = TAU_LABEL("OpenMP kernel", "OpenMP kernel")});
}

static void on_data_op(int endpoint, ompt_data_t *task_data, ompt_data_t *target_data, uint64_t *id,
                       int kind, void *from_address, int from, void *to_address, int to,
                       size_t bytes) {
  (void)task_data, (void)target_data, (void)id, (void)from_address, (void)to_address;
  kind &= ~DATA_ASYNC;
  if (kind != DATA_TO_DEVICE && kind != DATA_FROM_DEVICE) return;
  if (endpoint & SCOPE_BEGIN) {
    if (!now_in.construct) tau_start_call(copy_call, __builtin_frame_address(0));
    begin_work();
  }
  if (!(endpoint & SCOPE_END)) return;
  enum tau_copy copy = kind == DATA_TO_DEVICE ? TAU_TO_DEVICE : TAU_TO_HOST;
  if (kind_of(from) && kind_of(to)) copy = from == to ? TAU_WITHIN_DEVICE : TAU_TO_PEER;
  end_work(kind == DATA_TO_DEVICE ? to : from,
           (struct tau_device_work){.copy = copy, .bytes = bytes});
  if (!now_in.construct) tau_end_call(copy_call);
}

void tau_watch_offload(ompt_set_callback_t set) {
  if (!tau_setting_is_on("TAUCMD_OFFLOAD", true)) return;
  set(ON_DEVICE_INITIALIZE, (ompt_function_t)on_device_initialize);
  set(ON_TARGET, (ompt_function_t)on_target);
  set(ON_TARGET_DATA_OP, (ompt_function_t)on_data_op);
  set(ON_TARGET_SUBMIT, (ompt_function_t)on_submit);
}
