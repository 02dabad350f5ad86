kymo_layer(watch
           SOURCES blocked_thread.cpp cpu_accounts.cpp family.cpp interrupts.cpp namespace_ids.cpp outlet.cpp
                   privileged_execs.cpp seccomp_trial.cpp stacks.cpp timer_rings.cpp timer_sampling.cpp untraced_programs.cpp
                   watcher.cpp
           USES kymo_symbols -pthread)
