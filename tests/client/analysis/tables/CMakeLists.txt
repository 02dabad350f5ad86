# Reshaped call stacks, and tables that fit their room: in queries, on the command line and in the viewer's models.
kymo_test_program(kymo-tables-tests
  code_test.cpp layout_test.cpp panel_models_test.cpp random_stacks.cpp reshaping_test.cpp
  ../accounting/invented_capture.cpp)
target_link_libraries(kymo-tables-tests PRIVATE kymo_models)
kymo_suites(kymo-tables-tests reshaping table_layout table_models code_listing)
