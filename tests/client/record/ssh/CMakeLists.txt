add_executable(kymo-tunable tunable.cpp)
target_link_libraries(kymo-tunable PRIVATE Kymo::kymo)

kymo_test_program(kymo-ssh-tests far_host.cpp false_relay_test.cpp ssh_test.cpp)
target_link_libraries(kymo-ssh-tests PRIVATE kymo_models)
kymo_suites(kymo-ssh-tests false_relay ssh)
