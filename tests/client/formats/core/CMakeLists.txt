# Tests of the import builder, Trace Event JSON, and cutting and merging.
kymo_format_tests(import builder_test.cpp cutting_test.cpp input_test.cpp trace_events_test.cpp traces_test.cpp
                  v8_profiles_test.cpp)
set(KYMO_TRACES "" CACHE PATH "A folder of outside traces with an expected.json; by default ../shared/traces")
if(NOT KYMO_TRACES)
  set(KYMO_TRACES "${PROJECT_SOURCE_DIR}/../shared/traces")
endif()
target_compile_definitions(kymo-import-tests PRIVATE KYMO_TRACES="${KYMO_TRACES}")
