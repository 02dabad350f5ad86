kymo_layer(observe
  SOURCES
    blocked_thread.cpp command_lines.cpp delayed_records.cpp foreign_threads.cpp interrupts.cpp namespace_ids.cpp
    observation_sender.cpp perf_events.cpp privileged_execs.cpp process_tree.cpp seccomp_trial.cpp server_rings.cpp
    short_children.cpp socket_names.cpp stacks.cpp thread_totals.cpp timer_rings.cpp timer_sampling.cpp tracefs.cpp
    untraced_programs.cpp wait_names.cpp wakeups.cpp watcher.cpp
  USES kymo_symbols -pthread)
