# Attributes, groups, filters, SQL, gates and Parquet.
kymo_test_program(kymo-questions-tests
  attributes_test.cpp gate_test.cpp model_test.cpp requests.cpp sql_test.cpp twins_test.cpp)
target_link_libraries(kymo-questions-tests PRIVATE kymo_models)
kymo_suites(kymo-questions-tests attributes attribute_twins sql gates question_panels)

add_executable(kymo-subject-attributes subject.cpp)
target_link_libraries(kymo-subject-attributes PRIVATE Kymo::kymo)
