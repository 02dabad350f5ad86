kymo_layer(weave
           SOURCES sample_tracks.cpp scheduler.cpp symbol_table.cpp track_writer.cpp weaver.cpp
           USES kymo_capture kymo_symbols)
