kymo_layer(paint SOURCES arrows_painter.cpp label_areas.cpp marks_painter.cpp timeline_painter.cpp typesetter.cpp USES kymo_timeline
  PRIVATE third_party::pango)
