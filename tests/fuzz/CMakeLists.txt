# kymo_fuzz_target(NAME [LIBRARY...]), on a line of its own, adds a target. NAME.cpp defines the two functions of
# target.hpp, and found/NAME/ holds the inputs that once broke it, each named after its fault.
#
# `./run fuzz NAME` builds it for libFuzzer, with mutator.cpp. The ordinary build makes the test replay_NAME of it,
# which takes the seeds and the found inputs under caps on memory and time. `kymo-replay-NAME FILE...` takes others.
# The importers share import.cpp.
function(kymo_fuzz_target name)
  set(source ${name}.cpp)
  if(name MATCHES ^import_)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
    file(CONFIGURE OUTPUT ${source} CONTENT "extern const char kFuzzedImporter[] = \"${name}\";\n")
  endif()
  if(KYMO_FUZZ)
    add_executable(kymo-fuzz-${name} ${source})
    target_link_libraries(kymo-fuzz-${name} PRIVATE kymo_fuzz_support ${ARGN} -fsanitize=fuzzer)
  else()
    add_executable(kymo-replay-${name} ${source})
    target_compile_options(kymo-replay-${name} PRIVATE -O1)
    target_link_libraries(kymo-replay-${name} PRIVATE kymo_fuzz_support ${ARGN})
    file(GLOB found CONFIGURE_DEPENDS found/${name})
    add_test(NAME replay_${name} COMMAND kymo-replay-${name} ${found})
    set_tests_properties(replay_${name} PROPERTIES TIMEOUT 300)
    set_property(GLOBAL APPEND PROPERTY KYMO_REPLAYS ${name})
  endif()
endfunction()

# The linker takes libfuzzer.cpp for libFuzzer's main, and replay.cpp where there is no main.
add_library(kymo_fuzz_support STATIC all_queries.cpp caps.cpp libfuzzer.cpp mutator.cpp replay.cpp seeds.cpp)
target_compile_options(kymo_fuzz_support PRIVATE -O1)
if(KYMO_FUZZ)
  target_sources(kymo_fuzz_support PRIVATE
                 ../support/folder.cpp ../support/observation_builder.cpp ../support/stream_builder.cpp)
  target_include_directories(kymo_fuzz_support PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(kymo_fuzz_support PUBLIC kymo_timeline kymo_inspectors kymo_record kymo_sql)
  set_source_files_properties(mutator.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
else()
  target_link_libraries(kymo_fuzz_support PUBLIC kymo_test_support kymo_timeline kymo_sql)
  target_sources(kymo-tests PRIVATE limits_test.cpp paths_test.cpp)
  target_link_libraries(kymo-tests PRIVATE kymo_fuzz_support)
  target_compile_definitions(kymo-tests PRIVATE KYMO_OBJCOPY="${CMAKE_OBJCOPY}")
  add_library(kymo-split-dwarf MODULE split_dwarf.c)
  target_compile_options(kymo-split-dwarf PRIVATE -g -gsplit-dwarf)
  set_target_properties(kymo-split-dwarf PROPERTIES PREFIX ""
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  kymo_suites(kymo-tests limits paths)
endif()

add_library(kymo_fuzz_import OBJECT import.cpp)
target_compile_options(kymo_fuzz_import PRIVATE -O1)
target_link_libraries(kymo_fuzz_import PUBLIC kymo_fuzz_support kymo_formats)

kymo_fuzz_target(stream)
kymo_fuzz_target(capture)
kymo_fuzz_target(handshake kymo_static kymo_server_headers)
kymo_fuzz_target(mapping kymo_static kymo_server_headers)
kymo_fuzz_target(runtimes)
kymo_fuzz_target(import_json kymo_fuzz_import)
kymo_fuzz_target(import_csv kymo_fuzz_import)
kymo_fuzz_target(import_btf kymo_fuzz_import)
kymo_fuzz_target(import_pprof kymo_fuzz_import)
kymo_fuzz_target(import_perf kymo_fuzz_import)
kymo_fuzz_target(import_counted kymo_fuzz_import)
kymo_fuzz_target(import_folded kymo_fuzz_import)
