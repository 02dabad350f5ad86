kymo_layer(settings
  SOURCES arrangement.cpp json.cpp panel_layout.cpp preferences.cpp saved_cursor.cpp store.cpp
  USES kymo_timeline)
target_include_directories(kymo_settings SYSTEM PRIVATE ${KYMO_JSON_INCLUDE})
target_compile_options(kymo_settings PRIVATE -O1)
