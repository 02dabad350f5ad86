# Captures of several machines: in queries and exports, in the timeline, and the viewer's connections.
kymo_test_program(kymo-machine-views-tests cluster.cpp queries_test.cpp timeline_test.cpp window_test.cpp)
target_link_libraries(kymo-machine-views-tests PRIVATE kymo_test_screens)
kymo_suites(kymo-machine-views-tests machine_queries machine_timeline machine_window)
