# kymo_format_tests(NAME FILE...) is a program with the one suite NAME.
function(kymo_format_tests name)
  kymo_test_program(kymo-${name}-tests ${ARGN})
  target_link_libraries(kymo-${name}-tests PRIVATE kymo_formats)
  kymo_test(${name} kymo-${name}-tests)
endfunction()

add_subdirectory(core)
add_subdirectory(events)
add_subdirectory(stacks)
add_subdirectory(profilers)
add_subdirectory(report)
