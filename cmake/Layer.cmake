# kymo_layer(NAME SOURCES ... [USES ...] [PRIVATE ...])
#
# One folder's static library, kymo_NAME. A layer sees only its own headers and those of the layers that it USES: each
# folder is linked into an include root of its own, so an include that points the wrong way does not compile.
function(kymo_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES;PRIVATE")
  kymo_headers(kymo_${name}_headers)
  add_library(kymo_${name} STATIC ${layer_SOURCES})
  target_link_libraries(kymo_${name} PUBLIC kymo_${name}_headers ${layer_USES} PRIVATE ${layer_PRIVATE})
  list(LENGTH layer_SOURCES count)
  if(count GREATER 15)
    kymo_precompile(kymo_${name})
  endif()
endfunction()

# The standard headers take a quarter of a typical file's time. Precompiled, they make GCC 12 see overflows within
# std::string's own code, so a build whose warnings count goes without.
function(kymo_precompile target)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT KYMO_WERROR)
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <atomic> <cmath> <deque> <functional> <map> <memory>
                              <mutex> <optional> <set> <span> <string> <thread> <unordered_map> <vector> <fmt/core.h>)
    target_compile_options(${target} PRIVATE -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread)
  endif()
endfunction()

# An interface target that gives the current folder's headers by their path from the repository's root.
function(kymo_headers target)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/layers/${target})
  get_filename_component(parent ${root}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  add_library(${target} INTERFACE)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${root}>)
endfunction()
