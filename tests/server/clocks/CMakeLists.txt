# The program has its own build of the server's files that read the cycle counter, and takes the rest from the library.
set(counter_readers record/clock/clock.cpp record/recording.cpp record/writer.cpp)
list(TRANSFORM counter_readers PREPEND ${PROJECT_SOURCE_DIR}/server/)
add_library(kymo_simulated_counter OBJECT ${counter_readers})
kymo_without_runtime(kymo_simulated_counter -include ${CMAKE_CURRENT_SOURCE_DIR}/simulated_counter.hpp)
target_include_directories(kymo_simulated_counter PRIVATE ${PROJECT_SOURCE_DIR}/server/include)
target_link_libraries(kymo_simulated_counter PRIVATE kymo_server_headers kymo_common_headers)
set_target_properties(kymo_simulated_counter PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_executable(kymo-clocked clocked.cpp simulated_machine.cpp)
target_compile_options(kymo-clocked PRIVATE -O1 -fno-omit-frame-pointer)
target_link_libraries(kymo-clocked PRIVATE kymo_simulated_counter Kymo::static kymo_tests_headers)

# Preloaded into `kymo record` itself.
add_library(kymo-suspending MODULE suspending.cpp)
set_target_properties(kymo-suspending PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

kymo_test_program(kymo-clocks-tests programs_test.cpp tick_map_test.cpp)
target_link_libraries(kymo-clocks-tests PRIVATE kymo_encoding kymo_timeline)
add_dependencies(kymo-clocks-tests kymo-clocked kymo-suspending)
kymo_suites(kymo-clocks-tests tick_map clock_changes time_namespaces)
