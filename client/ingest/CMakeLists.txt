kymo_layer(ingest
  SOURCES channel.cpp discovery.cpp door.cpp ingest.cpp network.cpp links.cpp dialer.cpp reception.cpp program.cpp remains.cpp salvage.cpp session.cpp
          spool.cpp stream_parser.cpp target.cpp
  USES kymo_weave kymo_watch
  PRIVATE kymo_encoding third_party::uv)
