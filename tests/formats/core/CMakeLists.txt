kymo_format_tests(import builder_test.cpp cutting_test.cpp input_test.cpp trace_events_test.cpp traces_test.cpp)
set(KYMO_TRACES "" CACHE PATH "Real traces with an expected.json, if there are any")
set_source_files_properties(traces_test.cpp PROPERTIES COMPILE_DEFINITIONS KYMO_TRACES="${KYMO_TRACES}")
