# Locks, states, tasks, spans, flows, signals, memory and inspectors, without the viewer.
add_executable(kymo-causes-tests
  $<TARGET_OBJECTS:kymo_test_main> answers.cpp random_program.cpp
  inspector_test.cpp programs_test.cpp scopes_test.cpp usage_test.cpp weaving_test.cpp)
target_include_directories(kymo-causes-tests SYSTEM PRIVATE ${KYMO_DOCTEST_INCLUDE} ${KYMO_JSON_INCLUDE})
target_compile_definitions(kymo-causes-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           KYMO_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
target_compile_options(kymo-causes-tests PRIVATE -O1)
target_link_libraries(kymo-causes-tests PRIVATE kymo_test_support)

add_executable(kymo-causes-subject subject.cpp)
target_link_libraries(kymo-causes-subject PRIVATE Kymo::kymo -pthread)

foreach(suite causes_programs causes_scopes causes_usage causes_weaving inspectors)
  add_test(NAME ${suite} COMMAND kymo-causes-tests --test-suite=${suite})
  set_tests_properties(${suite} PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "test cases: +0 \\|")
endforeach()
