kymo_layer(timeline
  SOURCES arrows.cpp bins.cpp columns.cpp description.cpp display_list.cpp layout.cpp marks.cpp navigation.cpp
          note_strips.cpp overlay.cpp overview.cpp packet_text.cpp palette.cpp picking.cpp readout.cpp ruler.cpp
          scan_columns.cpp schedule_description.cpp schedule_strips.cpp series_strips.cpp time_view.cpp timeline.cpp
          timeline_update.cpp track_choices.cpp track_list.cpp zone_strips.cpp
  USES kymo_analysis)
