# The server compiles these itself, to observe its own process. The client links them to watch others.
set(shared charts.cpp cores.cpp cpu_timers.cpp events.cpp jit_map.cpp kernel.cpp kernel_functions.cpp
           launcher_socket.cpp module.cpp procfs.cpp records.cpp refusal.cpp sample_ring.cpp throttling.cpp)
list(TRANSFORM shared PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(KYMO_SOURCES_SOURCES ${shared} PARENT_SCOPE)

kymo_layer(sources SOURCES ${shared} preloading.cpp USES kymo_common)
set_target_properties(kymo_sources PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
