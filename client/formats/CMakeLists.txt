kymo_layer(formats
  SOURCES
    export.cpp open.cpp unsupported_formats.cpp
    btf/reader.cpp btf/writer.cpp
    builder/address_names.cpp builder/assembler.cpp builder/begin_order.cpp builder/builder.cpp builder/catalog.cpp
    builder/import_flows.cpp builder/import_streams.cpp builder/nesting.cpp builder/pairing.cpp builder/schedule.cpp
    builder/sorter.cpp builder/spill_file.cpp builder/weights.cpp
    counted_stacks/reader.cpp
    csv/field.cpp csv/reader.cpp csv/rows.cpp csv/table_writer.cpp csv/writer.cpp
    firefox/reader.cpp firefox/tables.cpp
    folded/reader.cpp folded/writer.cpp
    html/findings.cpp html/lanes.cpp html/markup.cpp html/profile.cpp html/report_page.cpp html/source.cpp
    html/timeline.cpp html/timeline_rows.cpp html/writer.cpp
    kymo/block_cutter.cpp kymo/cut_edges.cpp kymo/flow_joins.cpp kymo/live_memory.cpp kymo/stripping.cpp
    kymo/boots.cpp kymo/clock_rates.cpp kymo/clock_solver.cpp kymo/merge_plan.cpp
    kymo/copy_filter.cpp kymo/track_copier.cpp kymo/track_output.cpp kymo/writer.cpp
    mdf/writer.cpp
    ninja_log/reader.cpp
    parquet/file.cpp parquet/writer.cpp
    perf_data/code.cpp perf_data/file.cpp perf_data/reader.cpp perf_data/records.cpp
    perf_script/functions.cpp perf_script/lines.cpp perf_script/reader.cpp
    perfetto/annotations.cpp perfetto/clocks.cpp perfetto/ftrace.cpp perfetto/packets.cpp perfetto/reader.cpp
    perfetto/samples.cpp perfetto/track_events.cpp perfetto/tracks.cpp perfetto/writer.cpp
    pprof/reader.cpp pprof/writer.cpp
    speedscope/reader.cpp
    streams/decimal.cpp streams/escapes.cpp streams/input.cpp streams/local_numbers.cpp streams/output.cpp
    streams/whole_input.cpp
    text/writer.cpp
    trace_event/frame_tree.cpp trace_event/json.cpp trace_event/json_samples.cpp trace_event/reader.cpp
    trace_event/trace_event.cpp trace_event/v8_profile.cpp trace_event/writer.cpp
    verdicts/writers.cpp
    walk/event_cursor.cpp walk/event_walk.cpp walk/paths.cpp walk/track_reader.cpp
    xml/writer.cpp
  USES kymo_analysis kymo_derive kymo_inspectors kymo_sql
  PRIVATE third_party::zlib third_party::zstd)
target_include_directories(kymo_formats SYSTEM PRIVATE ${KYMO_PROTOZERO_INCLUDE})
target_compile_definitions(kymo_formats PRIVATE KYMO_VERSION="${PROJECT_VERSION}")
add_subdirectory(html)
