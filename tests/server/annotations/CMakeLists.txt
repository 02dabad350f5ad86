# Renamed zones, discarded pools, frame images and parameters.
kymo_test_program(kymo-annotations-tests
  discard_test.cpp images_test.cpp macros_test.cpp parameters_test.cpp zone_names_test.cpp
  ../../client/analysis/questions/requests.cpp)
kymo_suites(kymo-annotations-tests annotation_macros discard images parameters zone_names)

add_executable(kymo-annotations-subject subject.cpp)
target_link_libraries(kymo-annotations-subject PRIVATE kymo_tests_headers Kymo::kymo -pthread)
