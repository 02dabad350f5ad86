kymo_layer(timeline
  SOURCES
    description.cpp layout.cpp marks.cpp match_counter.cpp navigation.cpp packet_text.cpp picking.cpp readout.cpp
    schedule_description.cpp time_view.cpp timeline.cpp timeline_update.cpp track_choices.cpp track_list.cpp
    display/arrows.cpp display/bins.cpp display/columns.cpp display/display_list.cpp display/note_strips.cpp
    display/overlay.cpp display/overview.cpp display/palette.cpp display/ruler.cpp display/scan_columns.cpp
    display/schedule_strips.cpp display/series_strips.cpp display/zone_strips.cpp
  USES kymo_analysis)
