# The tests compile the files in programs/ themselves, in several ways and with both compilers.
find_program(KYMO_GCC g++)
find_program(KYMO_CLANG clang++)
kymo_test_program(kymo-identity-tests comparing_test.cpp functions_test.cpp)
target_compile_definitions(kymo-identity-tests PRIVATE KYMO_SOURCE="${PROJECT_SOURCE_DIR}"
                           KYMO_LIBRARIES="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" KYMO_GCC="${KYMO_GCC}"
                           KYMO_CLANG="${KYMO_CLANG}")
kymo_suites(kymo-identity-tests function_names comparing)
