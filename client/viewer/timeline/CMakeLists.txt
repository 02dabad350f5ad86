kymo_layer(timeline
  SOURCES
    focus.cpp layout.cpp marks.cpp navigation.cpp picking.cpp scene.cpp time_view.cpp timeline.cpp track_choices.cpp
    listing/activity.cpp listing/collecting.cpp listing/counter_groups.cpp listing/narrowing.cpp
    listing/machine_groups.cpp listing/process_groups.cpp listing/thread_groups.cpp listing/track_list.cpp
    describe/description.cpp describe/machine_description.cpp
    describe/packet_text.cpp describe/readout.cpp describe/schedule_description.cpp
    parts/cursor.cpp parts/foreground_builder.cpp parts/function_rows.cpp parts/level_fitter.cpp parts/match_counter.cpp
    parts/overview_builder.cpp parts/picture_builder.cpp parts/selector.cpp parts/track_area.cpp parts/viewport.cpp
    columns/bins.cpp columns/columns.cpp columns/level_cells.cpp columns/scan_columns.cpp columns/task_columns.cpp
    display/arrows.cpp display/display_list.cpp display/note_strips.cpp display/overlay.cpp display/overview.cpp
    display/palette.cpp display/ruler.cpp display/schedule_strips.cpp display/series_strips.cpp
    display/shared_chart.cpp display/summary_strips.cpp display/zone_strips.cpp
  USES kymo_analysis)
