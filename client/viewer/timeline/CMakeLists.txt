kymo_layer(timeline
  SOURCES
    cursor.cpp description.cpp focus.cpp foreground_builder.cpp function_rows.cpp layout.cpp marks.cpp match_counter.cpp
    navigation.cpp overview_builder.cpp packet_text.cpp picking.cpp picture_builder.cpp readout.cpp scene.cpp
    schedule_description.cpp selector.cpp time_view.cpp timeline.cpp track_area.cpp track_choices.cpp track_list.cpp
    viewport.cpp
    display/arrows.cpp display/bins.cpp display/columns.cpp display/display_list.cpp display/note_strips.cpp
    display/overlay.cpp display/overview.cpp display/palette.cpp display/ruler.cpp display/scan_columns.cpp
    display/schedule_strips.cpp display/series_strips.cpp display/zone_strips.cpp
  USES kymo_analysis)
