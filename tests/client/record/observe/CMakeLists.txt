# Programs without Kymo, built as people build theirs, and one with zones on several threads.
foreach(program timed unaware)
  add_executable(kymo-${program} ${program}.cpp)
  target_compile_options(kymo-${program} PRIVATE -O2 -g1 -fomit-frame-pointer)
  target_link_libraries(kymo-${program} PRIVATE -pthread)
endforeach()
add_executable(kymo-timed-zones timed.cpp)
target_compile_options(kymo-timed-zones PRIVATE -O2 -g1 -fomit-frame-pointer)
target_compile_definitions(kymo-timed-zones PRIVATE TIMED_WITH_KYMO)
target_link_libraries(kymo-timed-zones PRIVATE Kymo::kymo -pthread)
set_target_properties(kymo-timed-zones PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_executable(kymo-workers workers.cpp)
target_link_libraries(kymo-workers PRIVATE Kymo::kymo -pthread)

kymo_test_program(kymo-observing-tests accounting_test.cpp containers_test.cpp core_clocks_test.cpp timer_test.cpp
                  unnoticed_test.cpp ../../derive/accounts_test.cpp)
kymo_suites(kymo-observing-tests accounting accounts containers timer unnoticed)
kymo_test(harmless_confined ${CMAKE_CURRENT_SOURCE_DIR}/confined.sh ${PROJECT_BINARY_DIR} harmless)
