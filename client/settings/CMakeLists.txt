kymo_layer(settings SOURCES json.cpp store.cpp USES kymo_timeline)
target_include_directories(kymo_settings SYSTEM PRIVATE ${KYMO_JSON_INCLUDE})
set_source_files_properties(json.cpp PROPERTIES COMPILE_OPTIONS -O1)
