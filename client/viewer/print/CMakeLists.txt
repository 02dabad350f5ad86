kymo_layer(print
  SOURCES cairo_page.cpp page.cpp patches.cpp print.cpp svg_page.cpp
  USES kymo_paint kymo_formats
  PRIVATE third_party::pango third_party::png)
