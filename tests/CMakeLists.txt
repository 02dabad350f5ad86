# The test support library, the test programs, and the suites that ctest runs.
kymo_headers(kymo_tests_headers)

add_library(kymo_test_support STATIC
  support/child.cpp support/examples.cpp support/folder.cpp support/machine.cpp support/observation_builder.cpp
  support/ordinary_user.cpp support/queries.cpp support/sockets.cpp support/stream_builder.cpp support/sum_rule.cpp
  support/twin.cpp)
target_include_directories(kymo_test_support SYSTEM PRIVATE ${KYMO_JSON_INCLUDE})
target_link_libraries(kymo_test_support PUBLIC kymo_tests_headers kymo_inspectors kymo_record)

add_library(kymo_test_screens STATIC support/offscreen.cpp support/pixels.cpp support/x_display.cpp)
target_link_libraries(kymo_test_screens PUBLIC kymo_test_support kymo_ui PRIVATE third_party::egl third_party::png
  third_party::x11)
kymo_compile_in_batches(kymo_test_support)

add_library(kymo_test_main OBJECT main.cpp)
target_include_directories(kymo_test_main SYSTEM PRIVATE ${KYMO_DOCTEST_INCLUDE})
target_link_libraries(kymo_test_main PRIVATE kymo_test_support)

# Tests add what they skip to this list, which ctest empties first and prints last.
set(skipped ${PROJECT_BINARY_DIR}/skipped.txt)
file(WRITE ${PROJECT_BINARY_DIR}/CTestCustom.cmake
     "set(CTEST_CUSTOM_PRE_TEST [[\"${CMAKE_COMMAND}\" -E rm -f \"${skipped}\"]])\n"
     "set(CTEST_CUSTOM_POST_TEST [[\"${CMAKE_COMMAND}\" \"-DLIST=${skipped}\" -P \"${CMAKE_CURRENT_SOURCE_DIR}/skips.cmake\"]])\n")

# kymo_test_program(TARGET FILE...) builds doctest cases.
function(kymo_test_program target)
  add_executable(${target} ${ARGN} $<TARGET_OBJECTS:kymo_test_main>)
  target_include_directories(${target} SYSTEM PRIVATE ${KYMO_DOCTEST_INCLUDE} ${KYMO_JSON_INCLUDE})
  target_compile_definitions(${target} PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE kymo_test_support)
  kymo_compile_in_batches(${target})
endfunction()

# These measure real time or CPU time, or need the cores for themselves, so no other suite runs beside them.
set(timing_suites accounting calls causes_programs clock_changes connect containers gpu_work hosts languages preloaded_locks
                  restricted runtimes sampling scheduling ssh time_namespaces timer unnoticed)

# kymo_test(NAME TARGET [ARGUMENT...]) runs them, and fails if there are none.
function(kymo_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  if(name IN_LIST timing_suites)
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
  endif()
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "test cases: +0 \\|")
endfunction()

function(kymo_suites target)
  foreach(suite ${ARGN})
    kymo_test(${suite} ${target} --test-suite=${suite})
  endforeach()
endfunction()

kymo_test_program(kymo-tests
  client/analysis/analysis_test.cpp client/analysis/search_test.cpp client/analysis/source_test.cpp
  client/analysis/words_test.cpp client/capture/compact_test.cpp client/capture/file_test.cpp
  client/capture/index_test.cpp client/capture/scale_test.cpp client/capture/twin_test.cpp client/cli/bad_input_test.cpp
  client/cli/query_test.cpp client/derive/scheduler_test.cpp client/record/connect_test.cpp
  client/record/ingest_test.cpp client/record/launch_test.cpp client/record/observe/sampling_test.cpp
  client/record/observe/scheduling_test.cpp client/record/survival_test.cpp
  common/codec_test.cpp server/access_test.cpp server/api_test.cpp
  server/calls_test.cpp server/harmless_test.cpp server/records_test.cpp)
target_link_libraries(kymo-tests PRIVATE kymo_test_screens)
foreach(target kymo_test_support kymo_test_main kymo-tests)
  target_compile_options(${target} PRIVATE -O1)
endforeach()

# The programs that the tests record.
add_executable(kymo-subject server/subject.cpp)
target_link_libraries(kymo-subject PRIVATE Kymo::kymo -pthread)

# Programs to watch from outside, as people's are built: optimized, and without frame pointers.
foreach(kind "" -static -zones)
  add_executable(kymo-busy${kind} client/record/observe/busy.cpp)
  target_include_directories(kymo-busy${kind} PRIVATE ${PROJECT_SOURCE_DIR}/server/include)
  target_compile_options(kymo-busy${kind} PRIVATE -O2 -g -fomit-frame-pointer)
  target_link_options(kymo-busy${kind} PRIVATE -pthread -Wl,--build-id)
endforeach()
target_compile_definitions(kymo-busy PRIVATE KYMO_DISABLE)
target_compile_definitions(kymo-busy-static PRIVATE KYMO_DISABLE BUSY_STATIC)
target_link_options(kymo-busy-static PRIVATE -static)
target_compile_options(kymo-busy-zones PRIVATE -fno-omit-frame-pointer)
target_link_libraries(kymo-busy-zones PRIVATE Kymo::kymo)
add_library(kymo-plugin MODULE client/record/observe/plugin.c)
set_target_properties(kymo-plugin PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_executable(kymo-confine support/confine.cpp)
add_executable(kymo-calls server/calls.cpp)
target_compile_options(kymo-calls PRIVATE -O2 -g)
kymo_instrument_functions(kymo-calls)

# The API in C, linked statically by the C compiler; and in both languages with KYMO_DISABLE and no library.
configure_file(server/every_macro.c every_macro.cpp COPYONLY)
add_executable(kymo-subject-c server/every_macro.c)
target_link_libraries(kymo-subject-c PRIVATE $<TARGET_FILE:kymo_static> third_party::lz4 -pthread)
add_dependencies(kymo-subject-c kymo_static)
add_executable(kymo-subject-cpp ${CMAKE_CURRENT_BINARY_DIR}/every_macro.cpp)
target_link_libraries(kymo-subject-cpp PRIVATE Kymo::kymo)
add_executable(kymo-subject-c-disabled server/every_macro.c)
add_executable(kymo-subject-cpp-disabled ${CMAKE_CURRENT_BINARY_DIR}/every_macro.cpp)
foreach(kind c cpp c-disabled cpp-disabled)
  set_target_properties(kymo-subject-${kind} PROPERTIES CXX_STANDARD 11)
  target_include_directories(kymo-subject-${kind} PRIVATE ${PROJECT_SOURCE_DIR}/server/include)
  target_compile_options(kymo-subject-${kind} PRIVATE -pedantic)
  if(kind MATCHES disabled)
    target_compile_definitions(kymo-subject-${kind} PRIVATE KYMO_DISABLE)
  endif()
endforeach()

# The server, the ring, the channel and the executor under ThreadSanitizer.
kymo_server_objects(kymo_objects_tsan -fsanitize=thread -O1 -g)
add_executable(kymo-subject-tsan server/subject.cpp $<TARGET_OBJECTS:kymo_objects_tsan>)
target_include_directories(kymo-subject-tsan PRIVATE ${PROJECT_SOURCE_DIR}/server/include)
target_link_libraries(kymo-subject-tsan PRIVATE third_party::lz4)
add_executable(kymo-ring-tsan client/record/ring_stress.cpp ${PROJECT_SOURCE_DIR}/client/record/channel.cpp
                              ${PROJECT_SOURCE_DIR}/common/base/time.cpp)
target_link_libraries(kymo-ring-tsan PRIVATE kymo_record_headers kymo_common_headers)
add_executable(kymo-work-pool-tsan client/capture/work_pool_stress.cpp
  ${PROJECT_SOURCE_DIR}/client/capture/executor/executor.cpp ${PROJECT_SOURCE_DIR}/client/capture/executor/loader.cpp
  ${PROJECT_SOURCE_DIR}/client/capture/executor/ordered_work_pool.cpp
  ${PROJECT_SOURCE_DIR}/client/capture/executor/worker.cpp)
target_link_libraries(kymo-work-pool-tsan PRIVATE kymo_capture_headers kymo_common_headers)
foreach(target kymo-subject-tsan kymo-ring-tsan kymo-work-pool-tsan)
  target_compile_options(${target} PRIVATE -fsanitize=thread -O1 -g)
  target_link_options(${target} PRIVATE -fsanitize=thread -pthread)
endforeach()

# These compile nothing that is not also compiled elsewhere, so tools need not read it twice.
set_target_properties(kymo_objects_tsan kymo-subject-tsan kymo-subject-cpp kymo-subject-cpp-disabled
                      kymo-subject-c-disabled kymo-busy kymo-busy-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

kymo_suites(kymo-tests codec file index ingest search analysis words kernel
            api bad_input connect launch queries scheduling sampling calls harmless survival access scale compact)

add_subdirectory(adoption)
add_subdirectory(bench)
add_subdirectory(client/derive)
add_subdirectory(client/derive/tasks)
add_subdirectory(server/annotations)
add_subdirectory(server/clocks)
add_subdirectory(client/formats)
add_subdirectory(client/tracy)
add_subdirectory(server/gpu)
add_subdirectory(server/hazards)
add_subdirectory(server/preload)
add_subdirectory(client/analysis/accounting)
add_subdirectory(client/analysis/findings)
add_subdirectory(client/analysis/identity)
add_subdirectory(client/analysis/machines)
add_subdirectory(client/analysis/peers)
add_subdirectory(client/analysis/questions)
add_subdirectory(client/analysis/tables)
add_subdirectory(client/analysis/trends)
add_subdirectory(client/viewer/models)
add_subdirectory(client/viewer/timeline)
add_subdirectory(client/viewer/window)
add_subdirectory(client/viewer/workspace)
add_subdirectory(fuzz)
add_subdirectory(client/record/machines)
add_subdirectory(client/record/observe)
add_subdirectory(client/record/ssh)
add_subdirectory(release)
include(checked.cmake)
