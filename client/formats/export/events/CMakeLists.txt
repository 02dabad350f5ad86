target_sources(kymo_export PRIVATE btf.cpp csv.cpp csv_field.cpp event_walk.cpp mdf.cpp text.cpp
                                   trace_events.cpp track_reader.cpp xml.cpp)
