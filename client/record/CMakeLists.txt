kymo_layer(record
  SOURCES
    channel.cpp ingest.cpp session.cpp target.cpp tracy_clients.cpp
    launch/id_translation.cpp launch/launch_listener.cpp launch/launched_processes.cpp launch/preload.cpp
    launch/program.cpp launch/sampler_launch.cpp
    machines/clock_estimator.cpp machines/machine_clock.cpp machines/machines.cpp machines/source_gate.cpp
    network/caller_listener.cpp network/calling_programs.cpp network/clock_probe.cpp
    network/connections.cpp network/dialer.cpp network/discovery.cpp network/joined_programs.cpp network/network.cpp
    network/stream_parser.cpp
    recovery/arena_reader.cpp recovery/dead_process.cpp recovery/spool.cpp
    ssh/capture_tail.cpp ssh/host_listing.cpp ssh/program_stdio.cpp ssh/relay.cpp ssh/relay_link.cpp
    ssh/relay_protocol.cpp ssh/relayed_streams.cpp ssh/remote_owner.cpp ssh/remote_recording.cpp ssh/ssh_process.cpp
    ssh/stdio_forwarder.cpp
  USES kymo_derive kymo_observe kymo_tracy_bridge
  PRIVATE kymo_encoding third_party::uv)

target_compile_definitions(kymo_record PRIVATE KYMO_LIBRARY_FOLDER="${CMAKE_INSTALL_LIBDIR}")
