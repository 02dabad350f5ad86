# Each folder here holds a release, as hold.sh made it. Its files are never changed again.
kymo_test_program(kymo-release-tests release_test.cpp)
target_compile_definitions(kymo-release-tests PRIVATE KYMO_SOURCE="${PROJECT_SOURCE_DIR}"
                           KYMO_LIBRARIES="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
kymo_test(release kymo-release-tests)

# hold.sh and the tests compile these themselves; this is for the linter.
add_library(kymo_whole_api OBJECT chatter.c whole_api.c)
target_link_libraries(kymo_whole_api PRIVATE Kymo::kymo)
