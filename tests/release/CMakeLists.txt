# Each folder here holds a release, as hold.sh made it. Its files are never changed again.
add_executable(kymo-release-tests $<TARGET_OBJECTS:kymo_test_main> release_test.cpp)
target_include_directories(kymo-release-tests SYSTEM PRIVATE ${KYMO_DOCTEST_INCLUDE} ${KYMO_JSON_INCLUDE})
target_compile_definitions(kymo-release-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                           KYMO_SOURCE="${PROJECT_SOURCE_DIR}" KYMO_LIBRARIES="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
target_compile_options(kymo-release-tests PRIVATE -O0)
target_link_libraries(kymo-release-tests PRIVATE kymo_test_support)
add_test(NAME release COMMAND kymo-release-tests)
set_tests_properties(release PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "test cases: +0 \\|")

# The tests compile the held copies; this one is for the linter.
add_library(kymo_whole_api OBJECT whole_api.c)
target_link_libraries(kymo_whole_api PRIVATE Kymo::kymo)
