# Ranks, pools and the flows between machines: imbalance, lining merged captures up, and ids from a traceparent.
kymo_test_program(kymo-peers-tests imbalance_test.cpp merging_test.cpp programs_test.cpp several_streams.cpp
                  ../accounting/invented_capture.cpp)
target_link_libraries(kymo-peers-tests PRIVATE kymo_models)
target_include_directories(kymo-peers-tests PRIVATE ${PROJECT_SOURCE_DIR}/server/include)
kymo_suites(kymo-peers-tests imbalance merging peer_programs)

add_executable(kymo-traced-calls traced_calls.c)
target_link_libraries(kymo-traced-calls PRIVATE Kymo::kymo)
add_executable(kymo-rank rank.c)
