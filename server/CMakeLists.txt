kymo_headers(kymo_server_headers)
add_subdirectory(observe/sources)
set(KYMO_SOURCES_SOURCES ${KYMO_SOURCES_SOURCES} PARENT_SCOPE)

# kymo_without_runtime(TARGET [FLAG...]) is for code that goes into other people's programs, and needs no C++ runtime.
function(kymo_without_runtime target)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                             VISIBILITY_INLINES_HIDDEN ON)
  # It is optimised in every kind of build: a slow profiler would distort the program, and need the runtime's helpers.
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Release>>:-O2> -U_GLIBCXX_ASSERTIONS -fno-exceptions
                                           -fno-rtti -fno-threadsafe-statics ${ARGN})
endfunction()

# What a launcher needs to drain the mapping of a process that has died.
set(KYMO_ENCODING_SOURCES
    encode/thread_encoder.cpp platform/linux/cycle_counter.cpp platform/linux/mutex.cpp platform/linux/sanitizer.cpp
    record/clock/clock.cpp record/clock/discontinuity.cpp record/clock/state.cpp record/clock/tick_map.cpp)
set(KYMO_ENCODING_SOURCES ${KYMO_ENCODING_SOURCES} PARENT_SCOPE)

# kymo_server_objects(TARGET [FLAG...]) compiles the server.
function(kymo_server_objects target)
  set(sources
      api/api.cpp api/exports.cpp api/function_filter.cpp api/function_hooks.cpp api/function_table.cpp
      api/attributes.cpp api/named_sites.cpp api/runtime.cpp api/settings.cpp api/thread_attachment.cpp api/tracks.cpp
      api/parameters.cpp api/warnings.cpp
      encode/encoder.cpp encode/encoder_pool.cpp encode/history.cpp encode/thread_encoder.cpp
      encode/summary/digest.cpp encode/summary/event_table.cpp encode/summary/summary.cpp
      observe/observer.cpp observe/timer_sampler.cpp
      platform/linux/call_stacks.cpp
      platform/linux/crashes.cpp platform/linux/cycle_counter.cpp platform/linux/descriptors.cpp
      platform/linux/exit_watcher.cpp platform/linux/files.cpp platform/linux/fork_handlers.cpp
      platform/linux/function_names.cpp platform/linux/handover.cpp platform/linux/launch_entry.cpp
      platform/linux/linkage.cpp platform/linux/loader.cpp platform/linux/memory.cpp platform/linux/mutex.cpp
      platform/linux/notifier.cpp platform/linux/process.cpp platform/linux/resume_alarm.cpp
      platform/linux/sanitizer.cpp platform/linux/signals.cpp platform/linux/sockets.cpp platform/linux/spare_stack.cpp
      platform/linux/threads.cpp platform/linux/wakeup.cpp
      platform/linux/sandbox/feature_calls.cpp platform/linux/sandbox/filter_program.cpp
      platform/linux/sandbox/locked_memory.cpp platform/linux/sandbox/program_calls.cpp
      platform/linux/sandbox/sandboxing.cpp platform/linux/sandbox/seccomp.cpp platform/linux/sandbox/wrapped_calls.cpp
      platform/linux/unwinding/code_table.cpp platform/linux/unwinding/frame_rules.cpp
      platform/linux/unwinding/loaded_module.cpp platform/linux/unwinding/unwinder.cpp
      record/arena.cpp record/hitches.cpp record/lanes.cpp record/modules.cpp record/page_pool.cpp record/recording.cpp
      record/sites.cpp record/writer.cpp
      record/clock/clock.cpp record/clock/discontinuity.cpp record/clock/state.cpp record/clock/tick_map.cpp
      transport/connection.cpp transport/listener.cpp transport/service.cpp transport/service_thread.cpp
      transport/recorder_call.cpp transport/sinks.cpp)
  set(unbatched
      # A program may link both libkymo.a and kymo_encoding, and must be able to take each file from either.
      ${KYMO_ENCODING_SOURCES}
      # tests/server/clocks links its own build of these.
      record/recording.cpp record/writer.cpp
      # Only a program with instrumented functions takes these from libkymo.a, and with them regcomp and malloc.
      api/function_filter.cpp api/function_hooks.cpp api/function_table.cpp platform/linux/function_names.cpp
      # Their constructors run in this order. The second also defines functions of the C library.
      api/exports.cpp platform/linux/sandbox/wrapped_calls.cpp
      # Its using-declarations would reach the other files.
      platform/linux/sandbox/feature_calls.cpp)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/server/)
  list(TRANSFORM unbatched PREPEND ${PROJECT_SOURCE_DIR}/server/)
  add_library(${target} OBJECT ${sources} ${KYMO_COMMON_SERVER_SOURCES} ${KYMO_SOURCES_SOURCES})
  kymo_without_runtime(${target} ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/server/include)
  target_include_directories(${target} SYSTEM PRIVATE ${KYMO_XXHASH_INCLUDE})
  target_link_libraries(${target} PRIVATE kymo_server_headers kymo_common_headers third_party::lz4)
  kymo_compile_in_batches(${target})
  # The shared files stay alone for the same reason as those of kymo_encoding.
  set_source_files_properties(${unbatched} ${KYMO_COMMON_SERVER_SOURCES} ${KYMO_SOURCES_SOURCES}
                              PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

kymo_server_objects(kymo_objects)

add_library(kymo_encoding STATIC EXCLUDE_FROM_ALL ${KYMO_ENCODING_SOURCES})
target_include_directories(kymo_encoding PUBLIC include)
target_link_libraries(kymo_encoding PUBLIC kymo_server_headers kymo_common)
set_target_properties(kymo_encoding PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(kymo_shared SHARED $<TARGET_OBJECTS:kymo_objects>)
add_library(kymo_static STATIC $<TARGET_OBJECTS:kymo_objects>)
foreach(library kymo_shared kymo_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME kymo LINKER_LANGUAGE C
                                              ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE $<BUILD_INTERFACE:third_party::lz4> $<INSTALL_INTERFACE:-llz4> -pthread
                                           ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(kymo_shared PROPERTIES SOVERSION 1 EXPORT_NAME kymo
                                             LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
set_target_properties(kymo_static PROPERTIES EXPORT_NAME static EXCLUDE_FROM_ALL $<NOT:$<BOOL:${KYMO_INSTALL}>>)
# Threads' destructors and the server's own thread would outlive an unloaded library. Lazy binding takes kilobytes of a
# stack that may be small.
target_link_options(kymo_shared PRIVATE LINKER:--no-undefined,-z,nodelete,-z,now,--as-needed
                                        LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)

add_library(kymo_tracy INTERFACE)
foreach(folder kymo/compat kymo/compat/tracy)
  target_include_directories(kymo_tracy INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include/${folder}>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/${folder}>)
endforeach()
target_compile_definitions(kymo_tracy INTERFACE TRACY_ENABLE)
target_link_libraries(kymo_tracy INTERFACE kymo_shared -pthread)
set_target_properties(kymo_tracy PROPERTIES EXPORT_NAME tracy)

add_library(Kymo::kymo ALIAS kymo_shared)
add_library(Kymo::static ALIAS kymo_static)
add_library(Kymo::tracy ALIAS kymo_tracy)

if(KYMO_CLIENT AND NOT KYMO_FUZZ)
  add_subdirectory(gpu)
elseif(KYMO_VULKAN_INCLUDE)
  # It is built for a project that links to it.
  add_subdirectory(gpu EXCLUDE_FROM_ALL)
endif()

if(KYMO_CLIENT AND NOT KYMO_FUZZ)
  # What the preloaded libraries share. Their links keep only the few functions of the first that they call.
  set(shared common/format/chunk.cpp common/format/rendezvous.cpp common/base/time.cpp server/observe/sources/cores.cpp
             server/observe/sources/cpu_timers.cpp server/observe/sources/launcher_socket.cpp
             server/observe/sources/module.cpp
             server/observe/sources/procfs.cpp server/observe/sources/refusal.cpp)
  list(TRANSFORM shared PREPEND ${PROJECT_SOURCE_DIR}/)
  add_library(kymo_preload_shared OBJECT ${shared})
  target_include_directories(kymo_preload_shared SYSTEM PRIVATE ${KYMO_XXHASH_INCLUDE} ${KYMO_lz4_INCLUDE_DIRS})
  set_target_properties(kymo_preload_shared PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_library(kymo_exec_hooks OBJECT preload/exec_hooks.cpp observe/sources/preloading.cpp)
  foreach(target kymo_preload_shared kymo_exec_hooks)
    kymo_without_runtime(${target} -ffunction-sections -fdata-sections -ftls-model=initial-exec)
    target_link_libraries(${target} PUBLIC kymo_server_headers kymo_common_headers)
  endforeach()
  add_subdirectory(preload)
  add_subdirectory(preload/sampler)
endif()
