kymo_layer(analysis SOURCES point_lookup.cpp statistics.cpp summary.cpp units.cpp zone_lookup.cpp USES kymo_capture)
