# The page's style and script become string literals. Its policy names the script by a hash, so CMake must see a change.
foreach(part report.css report.js)
  set(INPUT ${CMAKE_CURRENT_SOURCE_DIR}/${part})
  set(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${part}.new)
  include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  configure_file(${OUTPUT} ${part}.inc COPYONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${INPUT})
endforeach()
file(SHA256 ${CMAKE_CURRENT_SOURCE_DIR}/report.js script_hash)

target_include_directories(kymo_formats PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(kymo_formats PRIVATE KYMO_SCRIPT_SHA256="${script_hash}")
