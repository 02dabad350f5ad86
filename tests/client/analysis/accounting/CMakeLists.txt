# Unknown, kernel and idle time, and processes: in queries, exports and the viewer's models.
kymo_test_program(kymo-accounting-tests invented_capture.cpp processes_test.cpp unknown_time_test.cpp viewer_test.cpp)
target_link_libraries(kymo-accounting-tests PRIVATE kymo_models)
kymo_suites(kymo-accounting-tests unknown_time processes accounting_views late_cpu_time)

add_executable(kymo-early-work early_work.cpp)
target_link_libraries(kymo-early-work PRIVATE Kymo::kymo)
