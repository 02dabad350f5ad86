# The benchmark kymo-bench and its workloads.
add_library(kymo_service_steps STATIC service_steps.cpp)
target_include_directories(kymo_service_steps SYSTEM PRIVATE ${KYMO_JSON_INCLUDE})
target_compile_options(kymo_service_steps PRIVATE -O2)
target_link_libraries(kymo_service_steps PUBLIC kymo_tests_headers PRIVATE third_party::re2 third_party::lz4)

# The workloads, built three ways.
foreach(kind bare kymo none)
  add_executable(kymo-workload-${kind} workload.cpp)
  string(TOUPPER ${kind} name)
  target_compile_definitions(kymo-workload-${kind} PRIVATE WORKLOAD_${name})
  target_compile_options(kymo-workload-${kind} PRIVATE -O2)
  target_link_libraries(kymo-workload-${kind} PRIVATE kymo_service_steps -pthread)
  target_include_directories(kymo-workload-${kind} PRIVATE ${PROJECT_SOURCE_DIR}/server/include)
endforeach()
target_link_libraries(kymo-workload-kymo PRIVATE Kymo::kymo)

add_executable(kymo-workload-locking locking.cpp)
target_link_libraries(kymo-workload-locking PRIVATE kymo_tests_headers Kymo::kymo -pthread)
add_executable(kymo-workload-summarized summarized.cpp)
target_link_libraries(kymo-workload-summarized PRIVATE kymo_tests_headers Kymo::kymo -pthread)
add_executable(kymo-workload-allocating allocating.cpp)
foreach(target kymo-workload-locking kymo-workload-summarized kymo-workload-allocating)
  target_compile_options(${target} PRIVATE -O2 -g1)
endforeach()

# kymo-calls with the C library's empty hooks, for another tracer to replace.
add_executable(kymo-calls-plain ../server/calls.cpp)
target_compile_options(kymo-calls-plain PRIVATE $<TARGET_PROPERTY:kymo-calls,COMPILE_OPTIONS>)
set_target_properties(kymo-calls-plain PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(kymo-workload-simdjson simdjson.cpp)
target_link_libraries(kymo-workload-simdjson PRIVATE third_party::simdjson)

add_executable(kymo-bench analysis.cpp chart.cpp frames.cpp gpu.cpp importing.cpp switching.cpp interaction.cpp live.cpp main.cpp
                          recording.cpp results.cpp scale.cpp soak.cpp summary.cpp threads.cpp tracing.cpp variant.cpp
                          gate.cpp processes.cpp python.cpp questions.cpp watching.cpp)
target_compile_definitions(kymo-bench PRIVATE KYMO_CHART="${PROJECT_BINARY_DIR}/benchmark.svg")
target_include_directories(kymo-bench SYSTEM PRIVATE ${KYMO_JSON_INCLUDE})
target_link_libraries(kymo-bench PRIVATE kymo_test_screens)
kymo_compile_in_batches(kymo-bench)

# Only `./run bench` builds the benchmark, and the lint compiles it. The tests use one of its workloads.
set(only_for_bench kymo-workload-bare kymo-workload-none kymo-workload-locking kymo-workload-allocating
                   kymo-workload-simdjson kymo-workload-summarized kymo-calls-plain)
set_target_properties(kymo-bench ${only_for_bench} PROPERTIES EXCLUDE_FROM_ALL ON)
add_dependencies(kymo-bench ${only_for_bench} kymo-host kymo-service)
