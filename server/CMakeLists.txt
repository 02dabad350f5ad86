kymo_headers(kymo_server_headers)
add_subdirectory(sources)
set(KYMO_SOURCES_SOURCES ${KYMO_SOURCES_SOURCES} PARENT_SCOPE)

# kymo_server_objects(TARGET [FLAG...]) compiles the server, which needs nothing of the C++ runtime.
function(kymo_server_objects target)
  set(sources
      api.cpp arena.cpp clock.cpp connection.cpp crashes.cpp doorbell.cpp encoder.cpp exports.cpp function_filter.cpp
      function_hooks.cpp function_table.cpp heir.cpp history.cpp hitches.cpp lanes.cpp listener.cpp modules.cpp
      named_sites.cpp observer.cpp outlets.cpp recording.cpp reinforcements.cpp runtime.cpp service.cpp settings.cpp
      sites.cpp spare_stack.cpp system.cpp thread_encoder.cpp timer_sampler.cpp warnings.cpp writer.cpp)
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/server/)
  add_library(${target} OBJECT ${sources} ${KYMO_COMMON_SERVER_SOURCES} ${KYMO_SOURCES_SOURCES})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                             VISIBILITY_INLINES_HIDDEN ON)
  # It is optimised in every kind of build: a slow profiler would distort the program, and need the runtime's helpers.
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Release>>:-O2> -U_GLIBCXX_ASSERTIONS -fno-exceptions
                                           -fno-rtti -fno-threadsafe-statics ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/server/include)
  target_include_directories(${target} SYSTEM PRIVATE ${KYMO_XXHASH_INCLUDE})
  target_link_libraries(${target} PRIVATE kymo_server_headers kymo_common_headers third_party::lz4)
endfunction()

kymo_server_objects(kymo_objects)

# What a launcher needs to drain the mapping of a process that has died.
add_library(kymo_encoding STATIC EXCLUDE_FROM_ALL clock.cpp thread_encoder.cpp)
target_include_directories(kymo_encoding PUBLIC include)
target_link_libraries(kymo_encoding PUBLIC kymo_server_headers kymo_common)
set_target_properties(kymo_encoding PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(kymo_shared SHARED $<TARGET_OBJECTS:kymo_objects>)
add_library(kymo_static STATIC $<TARGET_OBJECTS:kymo_objects>)
foreach(library kymo_shared kymo_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME kymo LINKER_LANGUAGE C
                                              ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(${library} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include)
  target_link_libraries(${library} PRIVATE third_party::lz4 -pthread ${CMAKE_DL_LIBS})
endforeach()
set_target_properties(kymo_shared PROPERTIES SOVERSION 1)
# Threads' destructors and the server's own thread would outlive an unloaded library. Lazy binding takes kilobytes of a
# stack that may be small.
target_link_options(kymo_shared PRIVATE LINKER:--no-undefined,-z,nodelete,-z,now,--as-needed)
add_library(Kymo::kymo ALIAS kymo_shared)

if(NOT KYMO_FUZZ)
  add_subdirectory(hooks)
endif()
