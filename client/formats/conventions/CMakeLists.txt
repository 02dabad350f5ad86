# What exporters and importers must agree on.
kymo_layer(conventions
  SOURCES escapes.cpp
  USES kymo_capture)
