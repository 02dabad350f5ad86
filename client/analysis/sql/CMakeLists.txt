kymo_layer(sql
  SOURCES database.cpp functions.cpp point_tables.cpp sample_tables.cpp schema.cpp track_tables.cpp virtual_table.cpp
          zone_tables.cpp
  USES kymo_analysis
  PRIVATE third_party::sqlite)
