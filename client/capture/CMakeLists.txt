kymo_layer(capture
  SOURCES
    executor/executor.cpp executor/loader.cpp executor/ordered_work_pool.cpp executor/worker.cpp
    index/indexer.cpp index/indexer_points.cpp index/indexer_records.cpp index/leaf_builder.cpp index/lookahead.cpp
    index/series_indexer.cpp index/track_indexer.cpp
    index/nodes/name_table.cpp index/nodes/path_table.cpp index/nodes/point_node.cpp index/nodes/tree.cpp
    index/nodes/zone_leaf.cpp index/nodes/zone_node.cpp index/nodes/zone_rows.cpp
    model/annotations.cpp model/attributes.cpp model/dictionary.cpp model/dictionary_functions.cpp
    model/function_identity.cpp model/function_names.cpp model/process_labels.cpp model/process_registry.cpp
    model/remark.cpp model/stream_clocks.cpp model/task_tracks.cpp model/text.cpp model/thread_lives.cpp
    storage/attachment.cpp storage/cache.cpp storage/capture.cpp storage/compact.cpp storage/file.cpp storage/manifest.cpp
    storage/open.cpp storage/reader.cpp storage/store.cpp
  USES kymo_common third_party::fmt -pthread)
target_include_directories(kymo_capture SYSTEM PRIVATE ${KYMO_UTFCPP_INCLUDE})
