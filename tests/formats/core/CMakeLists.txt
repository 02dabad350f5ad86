kymo_format_tests(import builder_test.cpp cutting_test.cpp input_test.cpp trace_events_test.cpp traces_test.cpp)
target_include_directories(kymo-import-tests SYSTEM PRIVATE ${KYMO_JSON_INCLUDE})
set(KYMO_TRACES ${PROJECT_SOURCE_DIR}/../shared/traces CACHE PATH "Real traces with an expected.json, if there are any")
set_source_files_properties(traces_test.cpp PROPERTIES COMPILE_DEFINITIONS KYMO_TRACES="${KYMO_TRACES}")
