# The bridge from Tracy's protocol, on recorded and handmade streams.
kymo_test_program(kymo-bridge-tests
  connection_test.cpp handmade_test.cpp recorded_test.cpp replay.cpp ../analysis/questions/requests.cpp)
target_compile_definitions(kymo-bridge-tests PRIVATE KYMO_SOURCE="${PROJECT_SOURCE_DIR}")
target_link_libraries(kymo-bridge-tests PRIVATE third_party::lz4)
kymo_suites(kymo-bridge-tests tracy_recorded tracy_handmade tracy_connection)

add_executable(kymo-tracy-mock mock_client.cpp)
target_link_libraries(kymo-tracy-mock PRIVATE kymo_test_support third_party::lz4)
add_dependencies(kymo-bridge-tests kymo-tracy-mock kymo-tracy-zones)
