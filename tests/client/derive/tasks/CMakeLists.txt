# Tasks on their threads: copies of zones, scheduling, samples, time in queues, periods and critical paths.
kymo_test_program(kymo-tasks-tests
  ../random_program.cpp scheduled_program.cpp carriers_test.cpp task_numbers_test.cpp task_paths_test.cpp
  task_views_test.cpp)
target_link_libraries(kymo-tasks-tests PRIVATE kymo_timeline kymo_formats)
target_compile_definitions(kymo-tasks-tests PRIVATE KYMO_SOURCE="${PROJECT_SOURCE_DIR}")
kymo_suites(kymo-tasks-tests task_carriers task_numbers task_paths task_views)
