# A program without Kymo, built as people build theirs, and one with zones on several threads.
add_executable(kymo-unaware unaware.cpp)
target_compile_options(kymo-unaware PRIVATE -O2 -g1 -fomit-frame-pointer)
target_link_libraries(kymo-unaware PRIVATE -pthread)
add_executable(kymo-workers workers.cpp)
target_link_libraries(kymo-workers PRIVATE Kymo::kymo -pthread)

kymo_test_program(kymo-observing-tests containers_test.cpp timer_test.cpp unnoticed_test.cpp)
kymo_suites(kymo-observing-tests containers timer unnoticed)
kymo_test(harmless_confined ${CMAKE_CURRENT_SOURCE_DIR}/confined.sh ${PROJECT_BINARY_DIR} harmless)
