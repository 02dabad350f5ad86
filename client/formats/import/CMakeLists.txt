kymo_layer(import
  SOURCES assembler.cpp btf.cpp builder.cpp catalog.cpp csv.cpp csv_rows.cpp decimal.cpp folded.cpp input.cpp
          json.cpp json_samples.cpp nesting.cpp open.cpp pairing.cpp perf_script.cpp pprof.cpp sorter.cpp stage.cpp
          strangers.cpp tape.cpp trace_event.cpp trace_events.cpp
  USES kymo_weave
  PRIVATE kymo_conventions third_party::zlib third_party::zstd)
