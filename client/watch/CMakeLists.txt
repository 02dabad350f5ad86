kymo_layer(watch
           SOURCES family.cpp interrupts.cpp outlet.cpp stacks.cpp tracer.cpp watcher.cpp
           USES kymo_symbols -pthread)
