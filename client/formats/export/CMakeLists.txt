kymo_layer(export
  SOURCES export.cpp output.cpp
  USES kymo_analysis
  PRIVATE kymo_conventions third_party::zlib)
target_compile_definitions(kymo_export PRIVATE KYMO_VERSION="${PROJECT_VERSION}")
add_subdirectory(events)
add_subdirectory(stacks)
add_subdirectory(report)
add_subdirectory(capture)
