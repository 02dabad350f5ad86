# What a tarball takes along from the machine that it is packed on: the fonts, and the libraries that a system often lacks,
# or has in another version. A plain install leaves it out.
set(only_bundled EXCLUDE_FROM_ALL)
# A newer RE2 needs Abseil's libraries. The loader looks for a library's own needs in a program's RPATH, but not in its RUNPATH.
foreach(program kymo kymo-viewer)
  target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
endforeach()
install(CODE "set(libraries ${CMAKE_INSTALL_LIBDIR}/kymo)
              set(fonts ${CMAKE_INSTALL_DATAROOTDIR}/kymo/fonts)" COMPONENT bundle EXCLUDE_FROM_ALL)
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES $<TARGET_FILE:kymo> $<TARGET_FILE:kymo-viewer> RESOLVED_DEPENDENCIES_VAR found
       PRE_INCLUDE_REGEXES "^lib(bsd|capstone|edit|fmt|glfw|md|re2|sqlite3|uv)[.]" "^libabsl_" PRE_EXCLUDE_REGEXES ".")
  file(INSTALL ${found} DESTINATION ${CMAKE_INSTALL_PREFIX}/${libraries} FOLLOW_SYMLINK_CHAIN)

  foreach(pattern Inter Inter:semibold "JetBrains Mono" FontAwesome)
    execute_process(COMMAND fc-match --format "%{family[0]};%{file}" ${pattern} OUTPUT_VARIABLE match)
    list(POP_FRONT match family)
    if(NOT pattern MATCHES "^${family}(:|$)")
      message(FATAL_ERROR "The font ${pattern} is not installed, so it cannot go into the tarball.")
    endif()
    file(REAL_PATH ${match} match)
    file(INSTALL ${match} DESTINATION ${CMAKE_INSTALL_PREFIX}/${fonts})
  endforeach()
]] COMPONENT bundle EXCLUDE_FROM_ALL)
kymo_notices(bundle ${documents}/kymo libcapstone-dev libglfw3-dev libre2-dev libuv1-dev libabsl-dev libsqlite3-dev
             libedit-dev libbsd0 libmd0 fonts-inter
             fonts-jetbrains-mono fonts-font-awesome)
