# Tests of the formats that hold call stacks.
kymo_format_tests(stacks export_test.cpp pprof_test.cpp stacks.cpp text_test.cpp)
