kymo_layer(inspectors SOURCES inspection.cpp inspector.cpp USES kymo_analysis PRIVATE kymo_derive)
