kymo_layer(ingest
  SOURCES channel.cpp dialer.cpp discovery.cpp door.cpp id_translation.cpp ingest.cpp connections.cpp network.cpp
          preload.cpp program.cpp reception.cpp remains.cpp salvage.cpp sampler_launch.cpp
          session.cpp spool.cpp stream_parser.cpp target.cpp
  USES kymo_weave kymo_watch
  PRIVATE kymo_encoding third_party::uv)

target_compile_definitions(kymo_ingest PRIVATE KYMO_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
