# What both programs share: their arguments, the scope that those choose, and `export`.
kymo_layer(arguments
  SOURCES arguments.cpp console.cpp commands/export.cpp file_options.cpp gate_options.cpp help.cpp option_kinds.cpp
          machine_split.cpp query.cpp query_options.cpp reshape_options.cpp source_origin.cpp target_options.cpp
  USES kymo_record kymo_inspectors kymo_formats)
target_include_directories(kymo_arguments SYSTEM PRIVATE ${KYMO_CLI11_INCLUDE})
target_compile_definitions(kymo_arguments PRIVATE KYMO_VERSION="${PROJECT_VERSION}")

add_executable(kymo
  commands/annotate.cpp commands/callers.cpp commands/check.cpp commands/compact.cpp commands/compare.cpp
  commands/compare_runs.cpp commands/frames.cpp commands/groups.cpp commands/import.cpp commands/info.cpp
  commands/late_names.cpp commands/list.cpp commands/merge.cpp commands/outliers.cpp commands/path.cpp
  commands/record.cpp commands/recorded_command.cpp commands/recording_file.cpp
  commands/relay.cpp commands/report.cpp commands/sql.cpp
  commands/stats.cpp commands/tree.cpp commands/verdicts.cpp commands/view.cpp
  commands/imbalance.cpp json/imbalance.cpp
  json/attributes.cpp json/calls.cpp json/info.cpp json/reports.cpp json/values.cpp
  main.cpp sql_printer.cpp table.cpp table_text.cpp terminal.cpp)
target_include_directories(kymo SYSTEM PRIVATE ${KYMO_JSON_INCLUDE})
target_link_libraries(kymo PRIVATE kymo_arguments third_party::edit)
# Clang would otherwise record every library that a layer names.
target_link_options(kymo PRIVATE LINKER:--as-needed)

# The build runs this one. It is not installed.
add_executable(kymo-manual manual/completions.cpp manual/main.cpp manual/man_pages.cpp)
target_link_libraries(kymo-manual PRIVATE kymo_arguments)

# These spend their time in the compiler, not at run time.
foreach(target kymo_arguments kymo kymo-manual)
  target_compile_options(${target} PRIVATE -O1)
  kymo_compile_in_batches(${target})
endforeach()
