# kymo_layer(NAME SOURCES ... [USES ...] [PRIVATE ...])
#
# One folder's static library, kymo_NAME. A layer sees only its own headers and those of the layers that it USES: each
# folder is linked into an include root of its own, so an include that points the wrong way does not compile.
function(kymo_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES;PRIVATE")
  kymo_headers(kymo_${name}_headers)
  add_library(kymo_${name} STATIC ${layer_SOURCES})
  target_link_libraries(kymo_${name} PUBLIC kymo_${name}_headers ${layer_USES} PRIVATE ${layer_PRIVATE})
  kymo_compile_in_batches(kymo_${name})
endfunction()

# kymo_compile_in_batches(TARGET) makes a unity build: most of a file's compile time and lint time goes to its headers,
# which a batch reads once. So two files of one target must not define the same name, even in unnamed namespaces.
function(kymo_compile_in_batches target)
  if(NOT KYMO_BATCH_SIZE EQUAL 1)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${KYMO_BATCH_SIZE}
                          UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
    # GCC takes each file of a batch for a header, where a member's type from an unnamed namespace would be a mistake.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  endif()
endfunction()

# An interface target that gives the current folder's headers by their path from the repository's root.
function(kymo_headers target)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/layers/${target})
  get_filename_component(parent ${root}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)
  if(folder MATCHES ^client/)
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/client/namespaces.hpp ${root}/client/namespaces.hpp SYMBOLIC)
  endif()
  add_library(${target} INTERFACE)
  target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${root}>)
endfunction()
