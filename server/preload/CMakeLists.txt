# The libraries that --locks, --memory and --gpu preload. Like the server, they need nothing of the C++ runtime.
set(platform ${PROJECT_SOURCE_DIR}/server/platform/linux)
add_library(kymo_hooks OBJECT
  tracing/children.cpp tracing/tracing.cpp tracing/unloading.cpp
  ${platform}/unwinding/code_table.cpp ${platform}/unwinding/frame_rules.cpp ${platform}/unwinding/loaded_module.cpp
  ${platform}/unwinding/unwinder.cpp ${platform}/linkage.cpp ${platform}/sandbox/wrapped_calls.cpp)
add_library(kymo-locks MODULE locks/futexes.cpp locks/locks.cpp locks/waits.cpp)
add_library(kymo-memory MODULE
  memory/allocators.cpp memory/bindings.cpp memory/blocks.cpp memory/entry_points.cpp memory/memory.cpp
  memory/tracked_blocks.cpp)
add_library(kymo-opengl MODULE opengl/calls.cpp opengl/entry_points.cpp tracing/children.cpp)
foreach(target kymo_hooks kymo-locks kymo-memory kymo-opengl)
  # A cancelled thread is unwound through these frames. Without -fno-builtin, the compiler would reason about malloc.
  kymo_without_runtime(${target} -fasynchronous-unwind-tables -fno-builtin-malloc -fno-builtin-free
                       -ftls-model=initial-exec)
  target_link_libraries(${target} PRIVATE kymo_server_headers kymo_common_headers kymo_shared)
endforeach()
kymo_compile_in_batches(kymo_hooks)
kymo_compile_in_batches(kymo-memory)
# The hooks and the unwinder run on every call, perhaps on a tiny stack, so no rare path is to be inlined into them.
# wrapped_calls.cpp defines `syscall`, which the others declare.
set_source_files_properties(memory/bindings.cpp memory/memory.cpp ${platform}/unwinding/unwinder.cpp
                            ${platform}/sandbox/wrapped_calls.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
foreach(library kymo-locks kymo-memory kymo-opengl)
  set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN
                                              LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:kymo_shared>)
  target_link_libraries(${library} PRIVATE kymo_preload_shared kymo_exec_hooks -pthread ${CMAKE_DL_LIBS})
  target_link_options(${library} PRIVATE LINKER:--no-undefined,--gc-sections,-z,nodelete,-z,now,--as-needed)
endforeach()
target_link_libraries(kymo-locks PRIVATE kymo_hooks)
target_link_libraries(kymo-memory PRIVATE kymo_hooks)
target_link_libraries(kymo-opengl PRIVATE kymo_gpu)
