# The library that adds to what perf events see of a launched program. It needs nothing but the C library.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  return()
endif()

add_library(kymo-sampler MODULE crash_hooks.cpp environment.cpp node.cpp sampler.cpp system_call_hooks.cpp
                                thread_hooks.cpp ${PROJECT_SOURCE_DIR}/server/observe/sources/sample_ring.cpp)
kymo_without_runtime(kymo-sampler -ffunction-sections -fdata-sections -ftls-model=initial-exec)
set_target_properties(kymo-sampler PROPERTIES LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:kymo_shared>)
target_link_libraries(kymo-sampler PRIVATE kymo_preload_shared kymo_exec_hooks -pthread ${CMAKE_DL_LIBS})
target_link_options(kymo-sampler PRIVATE LINKER:--no-undefined,--gc-sections,-z,nodelete,-z,now,--as-needed
                                         LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
