# Programs as people build theirs: optimised, and without frame pointers.
add_library(kymo-early SHARED early.c)
set_target_properties(kymo-early PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_library(kymo_scenarios OBJECT unmodified.cpp)
add_executable(kymo-unmodified allocating.cpp processes.cpp waiting.cpp)
target_link_libraries(kymo-unmodified PRIVATE kymo_scenarios kymo-early -pthread ${CMAKE_DL_LIBS})
add_executable(kymo-wrapped wrapped.cpp)
target_link_libraries(kymo-wrapped PRIVATE kymo_scenarios Kymo::kymo -pthread)
foreach(target kymo_scenarios kymo-unmodified kymo-wrapped)
  target_compile_options(${target} PRIVATE -O2 -g1 -fomit-frame-pointer)
endforeach()

function(kymo_leaking_plugin name frame_bytes)
  add_library(kymo-leaks-${name} MODULE plugin.c)
  target_compile_definitions(kymo-leaks-${name} PRIVATE NAME=${name}_plugin FRAME_BYTES=${frame_bytes})
  set_target_properties(kymo-leaks-${name} PROPERTIES PREFIX ""
                                                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_dependencies(kymo-unmodified kymo-leaks-${name})
endfunction()
kymo_leaking_plugin(first 1000)
kymo_leaking_plugin(other 2000)

add_executable(kymo-hooks-tests ../causes/answers.cpp $<TARGET_OBJECTS:kymo_test_main>
               launching_test.cpp locks_test.cpp memory_test.cpp
                                traced.cpp)
target_include_directories(kymo-hooks-tests SYSTEM PRIVATE ${KYMO_DOCTEST_INCLUDE} ${KYMO_JSON_INCLUDE})
target_compile_definitions(kymo-hooks-tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS
                                                    KYMO_COMPILER="${CMAKE_CXX_COMPILER}")
target_compile_options(kymo-hooks-tests PRIVATE -O0)
target_link_libraries(kymo-hooks-tests PRIVATE kymo_test_support)
foreach(suite preloaded_locks preloaded_memory preloading)
  add_test(NAME ${suite} COMMAND kymo-hooks-tests --test-suite=${suite})
  set_tests_properties(${suite} PROPERTIES TIMEOUT 600 FAIL_REGULAR_EXPRESSION "test cases: +0 \\|")
endforeach()
