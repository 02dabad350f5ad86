kymo_format_tests(report html_test.cpp table_test.cpp)
