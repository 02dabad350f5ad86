foreach(shader strip.vert strip.frag)
  set(source ${PROJECT_SOURCE_DIR}/shaders/${shader})
  set(literal ${CMAKE_CURRENT_BINARY_DIR}/${shader}.inc)
  add_custom_command(
    OUTPUT ${literal}
    COMMAND ${CMAKE_COMMAND} -DINPUT=${source} -DOUTPUT=${literal} -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${source})
  list(APPEND literals ${literal})
endforeach()

kymo_layer(render
  SOURCES strip_renderer.cpp ${literals}
  USES kymo_timeline third_party::glad)
target_include_directories(kymo_render PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
