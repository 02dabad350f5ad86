kymo_layer(export
  SOURCES output.cpp
  USES kymo_analysis
  PRIVATE third_party::zlib)
add_subdirectory(events)
add_subdirectory(stacks)
add_subdirectory(report)
add_subdirectory(capture)
