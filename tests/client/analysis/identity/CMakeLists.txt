# The tests compile the files in programs/ themselves, in several ways and with both compilers.
find_program(KYMO_GCC g++)
find_program(KYMO_CLANG clang++)
find_program(KYMO_RUSTC rustc PATHS /usr/bin NO_DEFAULT_PATH)
find_program(KYMO_RUSTC rustc REQUIRED)
kymo_test_program(kymo-identity-tests comparing_test.cpp functions_test.cpp languages_test.cpp)
target_compile_definitions(kymo-identity-tests PRIVATE KYMO_SOURCE="${PROJECT_SOURCE_DIR}"
                           KYMO_LIBRARIES="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" KYMO_GCC="${KYMO_GCC}"
                           KYMO_CLANG="${KYMO_CLANG}" KYMO_RUSTC="${KYMO_RUSTC}")
kymo_suites(kymo-identity-tests function_names comparing symbols languages)
