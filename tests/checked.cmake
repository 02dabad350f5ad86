# The checked build: the client's layers once more, with assertions, AddressSanitizer and UBSan. A checked program has
# the objects of an ordinary test program, but links these layers first, so the tests are compiled only once.
set(checks -fsanitize=address,undefined -fno-sanitize-recover=all)
add_library(kymo_checked INTERFACE)
target_link_options(kymo_checked INTERFACE ${checks})

foreach(layer common capture symbols derive analysis inspectors sql formats timeline tracy_bridge)
  set(original kymo_${layer})
  get_target_property(folder ${original} SOURCE_DIR)
  get_target_property(files ${original} SOURCES)
  list(TRANSFORM files PREPEND ${folder}/ REGEX "^[^/]")
  add_library(${original}_checked OBJECT ${files})
  target_include_directories(${original}_checked SYSTEM PRIVATE $<TARGET_PROPERTY:${original},INCLUDE_DIRECTORIES>)
  target_compile_definitions(${original}_checked PRIVATE $<TARGET_PROPERTY:${original},COMPILE_DEFINITIONS>)
  # The ordinary build gives the warnings. Optimizing triples the compile time, which pays only for the first two layers.
  target_compile_options(${original}_checked PRIVATE ${checks} -g1 -w -UNDEBUG -D_GLIBCXX_ASSERTIONS
                         $<IF:$<IN_LIST:${layer},common$<SEMICOLON>capture>,-O1,-O0>)
  set_target_properties(${original}_checked PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  kymo_compile_in_batches(${original}_checked)
  list(APPEND checked_objects $<TARGET_OBJECTS:${original}_checked>)
  target_link_libraries(kymo_checked INTERFACE ${original})
endforeach()

# kymo_checked_program(TARGET [OBJECTS...]) links TARGET's objects and libraries again, as TARGET-checked.
function(kymo_checked_program target)
  get_target_property(libraries ${target} LINK_LIBRARIES)
  list(FILTER libraries EXCLUDE REGEX "^::@")  # CMake's marks around what another folder has added
  add_executable(${target}-checked ${checked_objects} $<TARGET_OBJECTS:${target}> ${ARGN})
  target_link_libraries(${target}-checked PRIVATE ${libraries} kymo_checked)
  set_target_properties(${target}-checked PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

# kymo_checked_suites(TARGET [SUITE...]) adds the test checked_SUITE for each suite. Without any, it runs all of TARGET.
function(kymo_checked_suites target)
  kymo_checked_program(${target} $<TARGET_OBJECTS:kymo_test_main>)
  foreach(suite ${ARGN})
    kymo_test(checked_${suite} ${target}-checked --test-suite=${suite})
  endforeach()
  if(NOT ARGN)
    string(REGEX REPLACE "^kymo-(.*)-tests$" "checked_\\1" name ${target})
    kymo_test(${name} ${target}-checked)
  endif()
endfunction()

# The suites that use the client's layers in their own process.
kymo_checked_suites(kymo-tests codec file index ingest search analysis words kernel compact)
kymo_checked_suites(kymo-timeline-tests timeline navigation)
kymo_checked_suites(kymo-models-tests models settings)
kymo_checked_suites(kymo-causes-tests causes_cuts causes_limits causes_scopes causes_deriving causes_wake_ups inspectors)
kymo_checked_suites(kymo-identity-tests function_names comparing symbols)
kymo_checked_suites(kymo-accounting-tests unknown_time processes accounting_views)
kymo_checked_suites(kymo-questions-tests sql question_panels)
kymo_checked_suites(kymo-peers-tests imbalance merging)
kymo_checked_suites(kymo-gpu-tests gpu_tracks)
kymo_checked_suites(kymo-bridge-tests tracy_recorded tracy_handmade)
kymo_checked_suites(kymo-annotations-tests images)
foreach(name import stacks)
  kymo_checked_suites(kymo-${name}-tests)
endforeach()

get_property(replays GLOBAL PROPERTY KYMO_REPLAYS)
foreach(name ${replays})
  kymo_checked_program(kymo-replay-${name})
  file(GLOB found CONFIGURE_DEPENDS fuzz/found/${name})
  kymo_test(checked_replay_${name} kymo-replay-${name}-checked ${found})
endforeach()

# A child's peak memory includes that of the test at the fork, which freed blocks in quarantine would inflate.
get_property(tests DIRECTORY PROPERTY TESTS)
list(FILTER tests INCLUDE REGEX ^checked_)
set_tests_properties(${tests} PROPERTIES ENVIRONMENT ASAN_OPTIONS=quarantine_size_mb=16:malloc_context_size=4)
