kymo_layer(paint SOURCES marks_painter.cpp timeline_painter.cpp typesetter.cpp USES kymo_timeline PRIVATE third_party::pango)
