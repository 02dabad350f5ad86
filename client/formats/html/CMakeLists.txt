# The page's style and script become string literals. Its policy names the script by a hash, so CMake must see a change.
foreach(part report.css report.js timeline.js)
  set(INPUT ${CMAKE_CURRENT_SOURCE_DIR}/${part})
  set(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${part}.new)
  include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
  configure_file(${OUTPUT} ${part}.inc COPYONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${INPUT})
endforeach()
file(READ ${CMAKE_CURRENT_SOURCE_DIR}/report.js tables_script)
file(READ ${CMAKE_CURRENT_SOURCE_DIR}/timeline.js timeline_script)
string(SHA256 script_hash "${tables_script}${timeline_script}")

target_include_directories(kymo_formats PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
# A header, so that a change of the script rebuilds only the file that embeds it.
file(CONFIGURE OUTPUT script_hash.inc CONTENT "\"${script_hash}\"\n" @ONLY)
