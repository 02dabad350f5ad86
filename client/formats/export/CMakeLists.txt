kymo_layer(export
  SOURCES export.cpp output.cpp
  USES kymo_analysis
  PRIVATE kymo_conventions third_party::zlib)
add_subdirectory(events)
add_subdirectory(stacks)
add_subdirectory(report)
add_subdirectory(capture)
