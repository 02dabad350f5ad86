# kymo_instrument_functions(TARGET [SYSTEM_HEADERS] [EXCLUDE_FILES PART...] [EXCLUDE_FUNCTIONS PART...])
#
# Gives every call in TARGET a zone. The lists leave out, at no cost at run time, the functions whose file or name has
# one of those parts. Functions in the system's headers are left out too, unless SYSTEM_HEADERS is given. Clang has no
# such lists, so there it is the inlined functions that are left out.
function(kymo_instrument_functions target)
  cmake_parse_arguments(PARSE_ARGV 1 instrument "SYSTEM_HEADERS" "" "EXCLUDE_FILES;EXCLUDE_FUNCTIONS")
  if(NOT instrument_SYSTEM_HEADERS)
    list(APPEND instrument_EXCLUDE_FILES ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES} ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  endif()
  list(APPEND instrument_EXCLUDE_FILES include/kymo/)
  list(REMOVE_DUPLICATES instrument_EXCLUDE_FILES)
  set(gcc -finstrument-functions)
  list(JOIN instrument_EXCLUDE_FILES "," files)
  list(APPEND gcc -finstrument-functions-exclude-file-list=${files})
  if(instrument_EXCLUDE_FUNCTIONS)
    list(JOIN instrument_EXCLUDE_FUNCTIONS "," functions)
    list(APPEND gcc -finstrument-functions-exclude-function-list=${functions})
  endif()
  foreach(language C CXX)
    if(CMAKE_${language}_COMPILER_ID STREQUAL GNU)
      target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${gcc}>")
    else()
      # Clang would first turn a recursive call at a function's end into a loop, which has no zone.
      set(clang -finstrument-functions-after-inlining -fno-optimize-sibling-calls)
      target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${clang}>")
    endif()
  endforeach()
  # Unlike target_link_libraries, this goes with either of that command's forms.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Kymo::kymo)
endfunction()
