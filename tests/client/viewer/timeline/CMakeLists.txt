# The timeline's layout and navigation, and its pictures.
kymo_test_program(kymo-timeline-tests
  derived_tracks_test.cpp groups_test.cpp line_rows_test.cpp navigation_test.cpp timeline_test.cpp tracks_test.cpp
  ../pictures/print_test.cpp ../pictures/shader_test.cpp ../../analysis/accounting/invented_capture.cpp)
target_link_libraries(kymo-timeline-tests PRIVATE kymo_test_screens)
target_compile_options(kymo-timeline-tests PRIVATE -O1)
kymo_suites(kymo-timeline-tests timeline navigation pictures)
