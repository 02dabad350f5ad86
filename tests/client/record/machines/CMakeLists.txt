# Several machines in one recording: their clocks, programs that call in, and hosts in network namespaces.
kymo_test_program(kymo-hosts-tests callers_test.cpp clocks_test.cpp flows_test.cpp hosts_test.cpp test_network.cpp)
kymo_suites(kymo-hosts-tests callers machine_clocks hosts)

add_executable(kymo-host host.cpp)
target_link_libraries(kymo-host PRIVATE Kymo::kymo ${CMAKE_DL_LIBS} -pthread)
set_target_properties(kymo-host PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(kymo-hosts-tests kymo-host)
