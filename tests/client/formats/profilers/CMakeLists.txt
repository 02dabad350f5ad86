# Tests of the files of other profilers and of Ninja.
kymo_format_tests(profilers perf_data_test.cpp perfetto_test.cpp small_formats_test.cpp)
target_include_directories(kymo-profilers-tests SYSTEM PRIVATE ${KYMO_PROTOZERO_INCLUDE})
target_link_libraries(kymo-profilers-tests PRIVATE third_party::zlib third_party::zstd)
