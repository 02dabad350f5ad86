# The real window, on a display of its own.
kymo_test_program(kymo-window-tests
  annotations_test.cpp desktop_test.cpp export_test.cpp finding_test.cpp layout_test.cpp marks_test.cpp panels_test.cpp
  ../../analysis/questions/requests.cpp questions_test.cpp reports_test.cpp
  system_test.cpp window_test.cpp workspace_test.cpp)
target_link_libraries(kymo-window-tests PRIVATE kymo_test_screens)
kymo_suites(kymo-window-tests window)

add_executable(kymo-portal portal.cpp)
target_link_libraries(kymo-portal PRIVATE third_party::gio)
