kymo_format_tests(stacks export_test.cpp pprof_test.cpp stacks.cpp text_test.cpp)
