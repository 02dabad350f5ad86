kymo_layer(tracy_bridge
  SOURCES
    bridge.cpp context.cpp event_queue.cpp gpu_items.cpp handshake.cpp local_client.cpp lock_items.cpp names.cpp
    process_items.cpp protocol.cpp system_items.cpp threads.cpp translator.cpp wine.cpp zone_items.cpp
  USES kymo_capture kymo_symbols
  PRIVATE third_party::lz4)

# Its table names the kinds of item without a prefix.
set_source_files_properties(protocol.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
