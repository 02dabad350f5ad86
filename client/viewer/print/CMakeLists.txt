kymo_layer(print
  SOURCES cairo_page.cpp page.cpp print.cpp strip_rectangles.cpp svg_page.cpp
  USES kymo_paint kymo_formats
  PRIVATE third_party::pango third_party::png)
