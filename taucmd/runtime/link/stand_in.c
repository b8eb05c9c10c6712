/* Every function that a program can call in the runtime, doing nothing.
 *
 * The linker sees this in place of libtaucmd.so. If it saw the wrappers too, it would take them for
 * MPI itself, drop libmpi, and pass configure checks that should fail. As an archive, it lets a
 * program that calls the API link under a measurement that does not instrument. */
#include "core/base.h"

#ifdef TAU_ARCHIVE
#define VISIBILITY TAU_HIDDEN
#else
#define VISIBILITY TAU_EXPORT
#endif

#define STAND_IN(name)                                                                             \
  VISIBILITY void *name(void);                                                                     \
  void *name(void) { return NULL; }

/* For Fortran, which has no header that could answer in the runtime's place. */
#define GIVES_ZERO(name)                                                                           \
  VISIBILITY void name(int *answer);                                                               \
  void name(int *answer) { *answer = 0; }

/* clang-format off */
#ifndef TAU_ARCHIVE
STAND_IN(tau_fentry) STAND_IN(tau_return)
#endif

VISIBILITY int Tau_landed(int value);
int Tau_landed(int value) { return value; }

VISIBILITY const char *Tau_timer_attribute(void);
const char *Tau_timer_attribute(void) { return ""; }

STAND_IN(Tau_timer) STAND_IN(Tau_set_timer_attribute) STAND_IN(Tau_timer_group)
STAND_IN(Tau_set_timer_group) STAND_IN(Tau_enter_scope) STAND_IN(Tau_leave_scope)
STAND_IN(Tau_next_label) STAND_IN(Tau_note) STAND_IN(Tau_set_node) STAND_IN(Tau_set_context)
STAND_IN(Tau_get_node) STAND_IN(Tau_get_context) STAND_IN(Tau_register_fork) STAND_IN(Tau_metadata)
STAND_IN(Tau_context_metadata) STAND_IN(Tau_phase_metadata) STAND_IN(Tau_dump_prefix)
STAND_IN(Tau_dump) STAND_IN(Tau_dump_function_names) STAND_IN(Tau_dump_dated)
STAND_IN(Tau_profile_snapshot) STAND_IN(Tau_profile_snapshot_1l) STAND_IN(Tau_dynamic_start)
STAND_IN(Tau_dynamic_stop) STAND_IN(Tau_start_dynamic_phase) STAND_IN(Tau_stop_dynamic_phase)
STAND_IN(Tau_numbered) STAND_IN(Tau_set_enabled) STAND_IN(Tau_message)
STAND_IN(Tau_set_gauge_interval) STAND_IN(Tau_set_thread) STAND_IN(Tau_get_thread)
STAND_IN(Tau_read_gauge) STAND_IN(Tau_follow_gauge) STAND_IN(Tau_set_gauge_enabled)
STAND_IN(Tau_group_named) STAND_IN(Tau_set_groups_enabled) STAND_IN(Tau_read_arguments)
STAND_IN(Tau_take_arguments) STAND_IN(Tau_map_timer) STAND_IN(Tau_mapped_timer)
STAND_IN(Tau_parameter) STAND_IN(Tau_total_timer) STAND_IN(Tau_total_timers_named)
STAND_IN(Tau_total_events_named) STAND_IN(Tau_list_timers) STAND_IN(Tau_list_events)
STAND_IN(Tau_current_place) STAND_IN(Tau_place_above) STAND_IN(Tau_place_name)
STAND_IN(Tau_create_task) STAND_IN(Tau_start_on_task) STAND_IN(Tau_stop_on_task) STAND_IN(Tau_start)
STAND_IN(Tau_stop) STAND_IN(Tau_start_phase) STAND_IN(Tau_stop_phase) STAND_IN(Tau_start_timer)
STAND_IN(Tau_stop_timer) STAND_IN(Tau_innermost_timer) STAND_IN(Tau_stop_innermost)
STAND_IN(Tau_event) STAND_IN(Tau_rename_event) STAND_IN(Tau_set_context_enabled)
STAND_IN(Tau_trigger) STAND_IN(Tau_trigger_on_task)

STAND_IN(tau_enter_routine_) STAND_IN(tau_leave_routine_) STAND_IN(tau_enter_loop_)
STAND_IN(tau_leave_loop_) STAND_IN(tau_enter_dynamic_routine_) STAND_IN(tau_leave_dynamic_routine_)
STAND_IN(tau_enter_dynamic_lines_) STAND_IN(tau_leave_dynamic_lines_) STAND_IN(tau_start_)
STAND_IN(tau_stop_) STAND_IN(tau_static_timer_start_) STAND_IN(tau_static_timer_stop_)
STAND_IN(tau_static_phase_start_) STAND_IN(tau_static_phase_stop_)
STAND_IN(tau_dynamic_timer_start_) STAND_IN(tau_dynamic_timer_stop_)
STAND_IN(tau_dynamic_phase_start_) STAND_IN(tau_dynamic_phase_stop_) STAND_IN(tau_profile_timer_)
STAND_IN(tau_profile_timer_dynamic_) STAND_IN(tau_profile_create_dynamic_)
STAND_IN(tau_profile_dynamic_iter_) STAND_IN(tau_profile_start_) STAND_IN(tau_profile_stop_)
STAND_IN(tau_phase_create_static_) STAND_IN(tau_phase_create_dynamic_) STAND_IN(tau_dynamic_phase_)
STAND_IN(tau_phase_dynamic_iter_) STAND_IN(tau_phase_start_) STAND_IN(tau_phase_stop_)
STAND_IN(tau_profile_param_1l_) STAND_IN(tau_profile_param1l_) STAND_IN(tau_enable_group_)
STAND_IN(tau_enable_group_name_) STAND_IN(tau_enable_all_groups_) STAND_IN(tau_disable_group_)
STAND_IN(tau_disable_group_name_) STAND_IN(tau_disable_all_groups_)
STAND_IN(tau_enable_instrumentation_) STAND_IN(tau_disable_instrumentation_)
STAND_IN(tau_register_event_) STAND_IN(tau_event_) STAND_IN(tau_event_thread_)
STAND_IN(tau_trigger_event_) STAND_IN(tau_trigger_event_thread_)
STAND_IN(tau_register_context_event_) STAND_IN(tau_context_event_)
STAND_IN(tau_context_event_thread_) STAND_IN(tau_trigger_context_event_)
STAND_IN(tau_trigger_context_event_thread_) STAND_IN(tau_profiler_register_event_)
STAND_IN(tau_trace_sendmsg_) STAND_IN(tau_trace_recvmsg_) STAND_IN(tau_track_memory_)
STAND_IN(tau_track_memory_here_) STAND_IN(tau_track_memory_footprint_)
STAND_IN(tau_track_memory_footprint_here_) STAND_IN(tau_track_memory_headroom_)
STAND_IN(tau_track_memory_headroom_here_) STAND_IN(tau_track_power_) STAND_IN(tau_track_power_here_)
STAND_IN(tau_track_load_) STAND_IN(tau_track_load_here_) STAND_IN(tau_enable_tracking_memory_)
STAND_IN(tau_disable_tracking_memory_) STAND_IN(tau_enable_tracking_memory_headroom_)
STAND_IN(tau_disable_tracking_memory_headroom_) STAND_IN(tau_enable_tracking_power_)
STAND_IN(tau_disable_tracking_power_) STAND_IN(tau_enable_tracking_load_)
STAND_IN(tau_disable_tracking_load_) STAND_IN(tau_set_interrupt_interval_) STAND_IN(tau_metadata_)
STAND_IN(tau_profile_set_node_) STAND_IN(tau_profile_set_context_) STAND_IN(tau_profile_set_thread_)
STAND_IN(tau_profile_init_) STAND_IN(tau_register_thread_) STAND_IN(tau_profile_exit_)
STAND_IN(tau_db_dump_) STAND_IN(tau_db_dump_incr_) STAND_IN(tau_db_dump_prefix_)
STAND_IN(tau_db_dump_prefix_task_) STAND_IN(tau_profile_snapshot_)
STAND_IN(tau_profile_snapshot_1l_) STAND_IN(tau_db_merged_dump_) STAND_IN(tau_db_purge_)
STAND_IN(tau_report_statistics_) STAND_IN(tau_report_thread_statistics_) STAND_IN(tau_alloc_)
STAND_IN(tau_dealloc_)

GIVES_ZERO(tau_profile_get_node_)
GIVES_ZERO(tau_profile_get_context_)
GIVES_ZERO(tau_profile_get_thread_)
    /* clang-format on */
