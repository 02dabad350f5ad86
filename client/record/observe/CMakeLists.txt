kymo_layer(observe
  SOURCES
    blocked_thread.cpp cpu_accounts.cpp interrupts.cpp namespace_ids.cpp observation_sender.cpp privileged_execs.cpp
    process_tree.cpp seccomp_trial.cpp stacks.cpp timer_rings.cpp timer_sampling.cpp untraced_programs.cpp watcher.cpp
  USES kymo_symbols -pthread)
