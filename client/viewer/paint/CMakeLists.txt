kymo_layer(paint SOURCES arrows_painter.cpp marks_painter.cpp timeline_painter.cpp typesetter.cpp USES kymo_timeline
  PRIVATE third_party::pango)
