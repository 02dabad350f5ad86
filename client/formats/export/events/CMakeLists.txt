target_sources(kymo_export PRIVATE btf.cpp csv.cpp csv_field.cpp event_walk.cpp mdf.cpp text.cpp
                                   trace_events.cpp track_reader.cpp xml.cpp)
set_source_files_properties(btf.cpp mdf.cpp trace_events.cpp xml.cpp TARGET_DIRECTORY kymo_export
                            PROPERTIES COMPILE_DEFINITIONS KYMO_VERSION="${PROJECT_VERSION}")
