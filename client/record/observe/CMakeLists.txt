kymo_layer(observe
  SOURCES
    delayed_records.cpp observation_sender.cpp watcher.cpp
    kernel/core_clocks.cpp kernel/foreign_threads.cpp kernel/interrupts.cpp kernel/perf_events.cpp
    kernel/privileged_execs.cpp kernel/seccomp_trial.cpp kernel/short_children.cpp kernel/tracefs.cpp kernel/wakeups.cpp
    processes/command_lines.cpp processes/jit_files.cpp processes/namespace_ids.cpp processes/process_tree.cpp
    processes/thread_totals.cpp processes/untraced_programs.cpp
    stacks/blocked_thread.cpp stacks/runtimes.cpp stacks/socket_names.cpp stacks/stacks.cpp stacks/wait_names.cpp
    timers/server_rings.cpp timers/timer_rings.cpp timers/timer_sampling.cpp
  USES kymo_symbols -pthread)
