# The tests compile the files in programs/ themselves, in several ways and with both compilers.
find_program(KYMO_GCC g++)
find_program(KYMO_CLANG clang++)
find_program(KYMO_RUSTC rustc PATHS /usr/bin NO_DEFAULT_PATH)
find_program(KYMO_RUSTC rustc REQUIRED)
find_program(KYMO_SYSTEM_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
find_program(KYMO_SYSTEM_PYTHON python3 REQUIRED)
kymo_test_program(kymo-identity-tests call_stacks_test.cpp comparing_test.cpp embedding_test.cpp functions_test.cpp
                  languages_test.cpp runtimes_test.cpp)
target_compile_definitions(kymo-identity-tests PRIVATE KYMO_SOURCE="${PROJECT_SOURCE_DIR}"
                           KYMO_LIBRARIES="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" KYMO_GCC="${KYMO_GCC}"
                           KYMO_CLANG="${KYMO_CLANG}" KYMO_RUSTC="${KYMO_RUSTC}" KYMO_PYTHON="${KYMO_SYSTEM_PYTHON}")
kymo_suites(kymo-identity-tests function_names comparing symbols languages runtimes call_stacks embedding)
