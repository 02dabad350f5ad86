kymo_layer(inspectors SOURCES inspection.cpp inspector.cpp plot_definition.cpp plot_writer.cpp
  USES kymo_analysis PRIVATE kymo_derive)
