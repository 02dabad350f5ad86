target_sources(kymo_export PRIVATE folded.cpp paths.cpp pprof.cpp)
