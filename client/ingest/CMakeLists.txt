kymo_layer(ingest
  SOURCES channel.cpp discovery.cpp ingest.cpp network.cpp program.cpp session.cpp stream_parser.cpp target.cpp
  USES kymo_weave kymo_watch
  PRIVATE third_party::uv)
