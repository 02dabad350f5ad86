kymo_layer(import
  SOURCES assembler.cpp btf.cpp builder.cpp catalog.cpp csv.cpp decimal.cpp folded.cpp input.cpp nesting.cpp
          pairing.cpp perf_script.cpp pprof.cpp sorter.cpp stage.cpp tape.cpp
  USES kymo_weave
  PRIVATE third_party::zlib third_party::zstd)
