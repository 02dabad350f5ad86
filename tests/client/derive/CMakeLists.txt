# Locks, states, tasks, spans, flows, signals, memory and inspectors, without the viewer.
kymo_test_program(kymo-causes-tests
  random_program.cpp recordings.cpp cuts_test.cpp inspector_test.cpp programs_test.cpp scopes_test.cpp shedding_test.cpp
  usage_test.cpp deriving_test.cpp futex_stacks_test.cpp wake_ups_test.cpp)
target_compile_definitions(kymo-causes-tests PRIVATE KYMO_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
target_link_libraries(kymo-causes-tests PRIVATE kymo_timeline)
target_compile_options(kymo-causes-tests PRIVATE -O1)
kymo_suites(kymo-causes-tests causes_cuts causes_limits causes_programs causes_scopes causes_usage causes_deriving
  causes_wake_ups inspectors)

add_executable(kymo-causes-subject subject.cpp)
target_link_libraries(kymo-causes-subject PRIVATE Kymo::kymo -pthread)

# Late joins, gaps and pauses.
kymo_test_program(kymo-gaps-tests gaps_test.cpp summary_test.cpp)
kymo_suites(kymo-gaps-tests causes_gaps causes_summaries)

add_executable(kymo-gaps-subject gaps_subject.cpp)
target_link_libraries(kymo-gaps-subject PRIVATE kymo_server_headers kymo_common_headers kymo_tests_headers
                      Kymo::kymo -pthread)
