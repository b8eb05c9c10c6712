/* A command of an immediate list starts as it is appended. Any other starts each time that its
 * list is executed. Nothing here ever waits for one. */
#include <pthread.h>
#include <stdlib.h>

#include "level_zero/level_zero.h"

struct command {
  struct command *next;
  struct list *list;
  ze_event_handle_t event; /* NULL if none could be had */
  bool is_our_event;
  struct tau_device_work work;
};

struct list {
  struct list *next;
  ze_command_list_handle_t handle;
  ze_context_handle_t context;
  ze_device_handle_t device;
  bool is_immediate;
  struct command *commands, **last; /* of one that is not */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct list *lists;
static struct command *running, **last_running = &running;
static struct tau_handles devices, queues;

static struct list **link_to(ze_command_list_handle_t handle) {
  struct list **link = &lists;
  while (*link && (*link)->handle != handle) link = &(*link)->next;
  return link;
}

static bool is_complete(const struct command *command) {
  return !command->event || ZE(zeEventQueryStatus)(command->event) != ZE_RESULT_NOT_READY;
}

/* An event that may yet be signalled is never used again. */
static void record(struct command **link, bool has_ended) {
  struct command *command = *link;
  const struct list *list = command->list;
  command->work.is_untimed = !has_ended || !command->event ||
                             !tau_ze_read_times(list->device, command->event, &command->work);
  tau_record_device_work(&command->work);
  if (command->is_our_event && has_ended && list->is_immediate)
    tau_ze_give_back_event(list->context, command->event);
  else if (command->is_our_event && has_ended)
    ZE(zeEventHostReset)(command->event);
  if (!(*link = command->next)) last_running = link;
  free(command);
}

static void record_oldest(void) {
  while (running && is_complete(running)) record(&running, true);
}

/* Those of a list, or with an event, whether they have ended or not. */
static void record_all_of(const struct list *list, ze_event_handle_t event) {
  record_oldest();
  for (struct command **link = &running; *link;) {
    if ((*link)->list == list || (event && (*link)->event == event))
      record(link, is_complete(*link));
    else
      link = &(*link)->next;
  }
}

void tau_ze_collect(void) {
  pthread_mutex_lock(&mutex);
  for (struct command **link = &running; *link;) {
    if (is_complete(*link))
      record(link, true);
    else
      link = &(*link)->next;
  }
  pthread_mutex_unlock(&mutex);
}

void tau_ze_collect_event(ze_event_handle_t event) {
  pthread_mutex_lock(&mutex);
  record_all_of(NULL, event);
  pthread_mutex_unlock(&mutex);
}

void tau_ze_list_created(ze_command_list_handle_t handle, ze_context_handle_t context,
                         ze_device_handle_t device, bool is_immediate) {
  struct list *list = malloc(sizeof *list);
  if (!list) return;
  pthread_mutex_lock(&mutex);
  *list = (struct list){lists, handle, context, device, is_immediate, NULL, &list->commands};
  lists = list;
  pthread_mutex_unlock(&mutex);
}

static void discard(struct command *command) {
  if (command->is_our_event) tau_ze_give_back_event(command->list->context, command->event);
  free(command);
}

static void empty(struct list **link, bool is_destroyed) {
  struct list *list = *link;
  record_all_of(list, NULL);
  for (struct command *command; (command = list->commands);) {
    list->commands = command->next;
    discard(command);
  }
  list->last = &list->commands;
  if (!is_destroyed) return;
  *link = list->next;
  free(list);
}

void tau_ze_list_emptied(ze_command_list_handle_t handle, bool is_destroyed) {
  pthread_mutex_lock(&mutex);
  struct list **link = link_to(handle);
  if (*link) empty(link, is_destroyed);
  pthread_mutex_unlock(&mutex);
}

void tau_ze_context_ends(ze_context_handle_t context) {
  pthread_mutex_lock(&mutex);
  for (struct list **link = &lists; *link;) {
    if ((*link)->context == context)
      empty(link, true);
    else
      link = &(*link)->next;
  }
  tau_ze_destroy_events(context);
  pthread_mutex_unlock(&mutex);
}

static struct command *begin_command(ze_command_list_handle_t handle, ze_event_handle_t *event,
                                     struct tau_device_work work) {
  pthread_mutex_lock(&mutex);
  struct list *list = *link_to(handle);
  struct command *command = list ? malloc(sizeof *command) : NULL;
  if (command) {
    *command = (struct command){.list = list, .work = work};
    /* Some kinds of event are used again without a reset. */
    if (*event && list->is_immediate) record_all_of(NULL, *event);
    if (!*event) command->is_our_event = (*event = tau_ze_take_event(list->context));
    command->event = *event;
  }
  pthread_mutex_unlock(&mutex);
  return command;
}

void *tau_ze_kernel(ze_command_list_handle_t list, ze_event_handle_t *event,
                    ze_kernel_handle_t kernel) {
  size_t size = 0;
  char *name = ZE(zeKernelGetName)(kernel, &size, NULL) ? NULL : calloc(1, size + 1);
  if (name) ZE(zeKernelGetName)(kernel, &size, name);
  const char *label = tau_kernel_label(name && *name ? name : "unknown kernel");
  free(name);
  return begin_command(list, event, (struct tau_device_work){.kernel = label});
}

/* Shared memory counts as a device's. It may belong to none in particular. */
static bool is_on_device(const struct list *list, const void *address, ze_device_handle_t *device) {
  ze_memory_allocation_properties_t properties = {
      .stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ZE(zeMemGetAllocProperties)(list->context, address, &properties, device);
  return properties.type == ZE_MEMORY_TYPE_DEVICE || properties.type == ZE_MEMORY_TYPE_SHARED;
}

void *tau_ze_copy(ze_command_list_handle_t list, ze_event_handle_t *event, const void *to,
                  const void *from, uint64_t bytes) {
  struct command *command =
      begin_command(list, event, (struct tau_device_work){.copy = TAU_FILL, .bytes = bytes});
  if (!command || !from) return command;
  ze_device_handle_t source = NULL, target = NULL;
  command->work.copy = tau_copy_between(is_on_device(command->list, from, &source),
                                        is_on_device(command->list, to, &target));
  if (command->work.copy == TAU_WITHIN_DEVICE && source && target && source != target)
    command->work.copy = TAU_TO_PEER;
  return command;
}

void *tau_ze_image_copy(ze_command_list_handle_t list, ze_event_handle_t *event,
                        enum tau_copy copy) {
  return begin_command(list, event, (struct tau_device_work){.copy = copy});
}

static void start(struct command *command, void *queue) {
  command->work.queue =
      (struct tau_queue){"Level Zero", tau_number_among(&devices, (uintptr_t)command->list->device),
                         "queue", tau_number_among(&queues, (uintptr_t)queue), false};
  command->work.call = tau_current_call(&command->work.start_ticks);
  command->next = NULL;
  *last_running = command;
  last_running = &command->next;
}

void tau_ze_appended(void *state, ze_result_t result) {
  struct command *command = state;
  if (!command) return;
  struct list *list = command->list;
  pthread_mutex_lock(&mutex);
  if (result) {
    discard(command);
  } else if (list->is_immediate) {
    start(command, list->handle);
    record_oldest();
  } else {
    *list->last = command;
    list->last = &command->next;
  }
  pthread_mutex_unlock(&mutex);
}

void tau_ze_before_lists(uint32_t count, const ze_command_list_handle_t *handles) {
  pthread_mutex_lock(&mutex);
  for (uint32_t i = 0; handles && i < count; i++) record_all_of(*link_to(handles[i]), NULL);
  pthread_mutex_unlock(&mutex);
}

void tau_ze_lists_submitted(void *queue, uint32_t count, const ze_command_list_handle_t *handles) {
  pthread_mutex_lock(&mutex);
  for (uint32_t i = 0; i < count; i++) {
    const struct list *list = *link_to(handles[i]);
    for (const struct command *kept = list ? list->commands : NULL; kept; kept = kept->next) {
      struct command *command = malloc(sizeof *command);
      if (!command) break;
      *command = *kept;
      start(command, queue);
    }
  }
  pthread_mutex_unlock(&mutex);
}
