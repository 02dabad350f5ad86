add_subdirectory(capture)
add_subdirectory(analysis)
add_subdirectory(ingest)
add_subdirectory(cli)
