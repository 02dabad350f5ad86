# What is installed, in components: library, development, tools and viewer. A tarball also has `bundle`.
include(CMakePackageConfigHelpers)

set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Kymo)
install(TARGETS kymo_shared kymo_static kymo_tracy EXPORT KymoTargets
        LIBRARY COMPONENT library NAMELINK_COMPONENT development
        ARCHIVE COMPONENT development)
set(modules kymo kymo-tracy)
if(KYMO_CLIENT)
  install(TARGETS kymo_gpu EXPORT KymoTargets LIBRARY COMPONENT library NAMELINK_COMPONENT development)
  install(FILES ../server/gpu/vulkan/layer.json DESTINATION ${CMAKE_INSTALL_LIBDIR}/kymo-vulkan/vulkan/implicit_layer.d
          RENAME kymo.json COMPONENT library)
  list(APPEND modules kymo-gpu)
endif()
install(DIRECTORY ../server/include/kymo TYPE INCLUDE COMPONENT development)
install(EXPORT KymoTargets NAMESPACE Kymo:: DESTINATION ${config_folder} COMPONENT development)
write_basic_package_version_file(KymoConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES KymoConfig.cmake ../cmake/Instrument.cmake ${CMAKE_CURRENT_BINARY_DIR}/KymoConfigVersion.cmake
        DESTINATION ${config_folder} COMPONENT development)

# Every path is relative, so that a prefix can be moved.
file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
foreach(module ${modules})
  configure_file(${module}.pc.in ${module}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
          COMPONENT development)
endforeach()

include(Licences.cmake)
set(documents ${CMAKE_INSTALL_DATAROOTDIR}/doc)
kymo_licences(library ${documents}/libkymo1 libxxhash-dev)
kymo_licences(development ${documents}/libkymo-dev libxxhash-dev)

if(KYMO_CLIENT)
  set(search_path "$ORIGIN/${to_libraries}/kymo")
  set_target_properties(kymo PROPERTIES INSTALL_RPATH ${search_path})
  set_target_properties(kymo-demo PROPERTIES INSTALL_RPATH "$ORIGIN/${to_libraries}")
  install(TARGETS kymo kymo-demo kymo-locks kymo-memory kymo-opengl RUNTIME COMPONENT tools
          LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT tools)
  if(TARGET kymo-sampler)
    install(TARGETS kymo-sampler LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT tools)
  endif()
  install(FILES ../README.md ../CHANGELOG.md DESTINATION ${documents}/kymo COMPONENT tools)
  install(DIRECTORY ../docs ../examples DESTINATION ${documents}/kymo COMPONENT tools)
  install(FILES ../third_party/README.md DESTINATION ${documents}/kymo/third_party COMPONENT tools)
  kymo_licences(tools ${documents}/kymo libxxhash-dev libcli11-dev nlohmann-json3-dev libfmt-dev
                libprotozero-dev libutfcpp-dev libiberty-dev)
endif()

if(KYMO_CLIENT AND NOT CMAKE_CROSSCOMPILING)
  set(share ${CMAKE_CURRENT_BINARY_DIR}/share)
  add_custom_command(OUTPUT ${share}/man/man1/kymo.1 COMMAND kymo-manual ${share} DEPENDS kymo-manual
                     COMMENT "Writing the man pages and the completions")
  add_custom_target(kymo_manual ALL DEPENDS ${share}/man/man1/kymo.1)
  install(DIRECTORY ${share}/ DESTINATION ${CMAKE_INSTALL_DATAROOTDIR} COMPONENT tools)
endif()

if(KYMO_VIEWER)
  set_target_properties(kymo-viewer PROPERTIES INSTALL_RPATH ${search_path})
  install(TARGETS kymo-viewer RUNTIME COMPONENT viewer)
  install(FILES kymo.desktop DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/applications COMPONENT viewer)
  install(FILES kymo.svg DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/icons/hicolor/scalable/apps COMPONENT viewer)
  install(FILES kymo.xml DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/mime/packages COMPONENT viewer)
  kymo_licences(viewer ${documents}/kymo-viewer libxxhash-dev libcli11-dev nlohmann-json3-dev libfmt-dev libimgui-dev
                libprotozero-dev libutfcpp-dev libiberty-dev
                libstb-dev python3-glad)
  include(Bundle.cmake)
endif()

if(top_level)
  include(Packages.cmake)
endif()
