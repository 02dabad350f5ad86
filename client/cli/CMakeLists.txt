# Both programs read their arguments with this.
kymo_layer(arguments SOURCES arguments.cpp console.cpp option_kinds.cpp target_options.cpp USES kymo_ingest kymo_analysis)
target_include_directories(kymo_arguments SYSTEM PRIVATE ${KYMO_CLI11_INCLUDE})
target_compile_definitions(kymo_arguments PRIVATE KYMO_VERSION="${PROJECT_VERSION}")

add_executable(kymo
  callers.cpp compare.cpp info.cpp json.cpp list.cpp main.cpp path.cpp query.cpp record.cpp report.cpp stats.cpp
  table.cpp tree.cpp view.cpp)
target_include_directories(kymo SYSTEM PRIVATE ${KYMO_JSON_INCLUDE})
target_link_libraries(kymo PRIVATE kymo_arguments kymo_inspect)

# These spend their time in the compiler, not at run time.
set_source_files_properties(arguments.cpp json.cpp option_kinds.cpp target_options.cpp PROPERTIES COMPILE_OPTIONS -O1)
