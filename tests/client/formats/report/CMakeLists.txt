# Tests of the HTML report and of tables as CSV.
kymo_format_tests(report html_test.cpp table_test.cpp)
