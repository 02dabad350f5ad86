target_sources(kymo_export PRIVATE block_cutter.cpp capture.cpp transplant.cpp)
