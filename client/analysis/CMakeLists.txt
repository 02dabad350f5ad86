kymo_layer(analysis
  SOURCES detail_check.cpp events.cpp function_scan.cpp node_scan.cpp paper.cpp pattern.cpp point_lookup.cpp
          statistics.cpp summary.cpp units.cpp zone_lookup.cpp zone_query.cpp zone_search.cpp zone_step.cpp
  USES kymo_capture
  PRIVATE third_party::re2)
