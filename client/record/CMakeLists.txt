kymo_layer(record
  SOURCES
    channel.cpp ingest.cpp session.cpp target.cpp tracy_clients.cpp
    launch/id_translation.cpp launch/launch_listener.cpp launch/launched_processes.cpp launch/preload.cpp
    launch/program.cpp launch/sampler_launch.cpp
    network/connections.cpp network/dialer.cpp network/discovery.cpp network/joined_programs.cpp network/network.cpp
    network/stream_parser.cpp
    recovery/arena_reader.cpp recovery/dead_process.cpp recovery/spool.cpp
  USES kymo_derive kymo_observe kymo_tracy_bridge
  PRIVATE kymo_encoding third_party::uv)

target_compile_definitions(kymo_record PRIVATE KYMO_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
