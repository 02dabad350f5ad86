kymo_layer(inspectors SOURCES inspection.cpp inspector.cpp plot_definition.cpp plot_writer.cpp result_track.cpp
  USES kymo_analysis PRIVATE kymo_derive)
