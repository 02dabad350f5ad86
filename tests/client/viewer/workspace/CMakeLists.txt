# The arrangement of the panels, and what is remembered of a capture, without a window.
kymo_test_program(kymo-workspace-tests arrangement_test.cpp open_capture_test.cpp placement_test.cpp)
target_link_libraries(kymo-workspace-tests PRIVATE kymo_models)
kymo_suites(kymo-workspace-tests workspace)
