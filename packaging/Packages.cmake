# `cpack` makes a Debian package of each component, and one tarball of all.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_SOURCE_DIR}/Generators.cmake)
set(CPACK_PACKAGE_NAME kymo)
set(CPACK_PACKAGE_CONTACT "The Kymo authors" CACHE STRING "Who maintains the packages, as in: Name <address>")
set(CPACK_PACKAGE_FILE_NAME kymo-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib)
set(same "(= ${PROJECT_VERSION})")

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libkymo1)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libs)
# CPack would write these for every package, and complain that the preloaded libraries have no soname.
file(CONFIGURE OUTPUT shlibs CONTENT "libkymo 1 libkymo1 (>= ${PROJECT_VERSION})\n")
file(CONFIGURE OUTPUT triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_BINARY_DIR}/shlibs ${CMAKE_CURRENT_BINARY_DIR}/triggers)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The library that records a program's zones, and sends them to Kymo's tools.")

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libkymo-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS "libkymo1 ${same}, liblz4-dev")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SUGGESTS kymo)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The headers, the static library, and the files for CMake and pkg-config.")

set(CPACK_DEBIAN_TOOLS_PACKAGE_NAME kymo)
set(CPACK_DEBIAN_TOOLS_PACKAGE_DEPENDS "libkymo1 ${same}")
set(CPACK_DEBIAN_TOOLS_PACKAGE_RECOMMENDS "libdebuginfod1 | libdebuginfod1t64")
set(CPACK_DEBIAN_TOOLS_PACKAGE_SUGGESTS "kymo-viewer, libkymo-dev")
set(CPACK_DEBIAN_TOOLS_DESCRIPTION "The command line, which records, queries, imports and exports. It needs no display.")

# OpenGL and the fonts are loaded at run time, where dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_VIEWER_PACKAGE_NAME kymo-viewer)
set(CPACK_DEBIAN_VIEWER_PACKAGE_DEPENDS "kymo ${same}, libgl1, fonts-inter, fonts-jetbrains-mono, fonts-font-awesome")
set(CPACK_DEBIAN_VIEWER_PACKAGE_SUGGESTS "fonts-noto-core, xdg-desktop-portal")
set(CPACK_DEBIAN_VIEWER_DESCRIPTION "The window with the timeline, which also draws pictures without a display.")

include(CPack)
