kymo_layer(inspect SOURCES inspection.cpp inspector.cpp USES kymo_analysis PRIVATE kymo_weave)
