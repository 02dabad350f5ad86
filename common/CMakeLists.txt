# The server compiles these itself, without the C++ runtime.
set(shared base/time.cpp base/time_text.cpp format/block_writer.cpp format/chunk.cpp format/clock_change.cpp
           format/image.cpp format/observation.cpp format/planes.cpp format/planes_avx2.cpp format/rendezvous.cpp
           format/signature.cpp)
list(TRANSFORM shared PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set(KYMO_COMMON_SERVER_SOURCES ${shared} PARENT_SCOPE)

kymo_layer(common SOURCES ${shared} format/block_reader.cpp format/zone_names.cpp base/buffer.cpp base/check.cpp
                          base/result.cpp
           PRIVATE third_party::lz4 $<TARGET_NAME_IF_EXISTS:third_party::zstd>)
target_include_directories(kymo_common SYSTEM PRIVATE ${KYMO_XXHASH_INCLUDE})
set_target_properties(kymo_common PROPERTIES EXCLUDE_FROM_ALL ON)
# A program that also links the static server must be able to take each of the shared files from either.
set_source_files_properties(${shared} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
