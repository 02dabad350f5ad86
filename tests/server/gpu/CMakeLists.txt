# Tracks with a clock of their own, the Vulkan layer, and the OpenGL hooks.
foreach(shader corners.vert work.frag)
  string(REPLACE . _ variable ${shader})
  add_custom_command(OUTPUT ${shader}.h DEPENDS ${shader}
    COMMAND ${KYMO_GLSLANG} --quiet -V --vn ${variable} -o ${shader}.h ${CMAKE_CURRENT_SOURCE_DIR}/${shader})
  list(APPEND shaders ${CMAKE_CURRENT_BINARY_DIR}/${shader}.h)
endforeach()
add_custom_target(kymo_test_shaders DEPENDS ${shaders})

# Each subject is built with zones in its source, and without.
foreach(kind "" -zones)
  add_executable(kymo-vulkan${kind} vulkan_subject.cpp vulkan_stage.cpp)
  add_dependencies(kymo-vulkan${kind} kymo_test_shaders)
  target_include_directories(kymo-vulkan${kind} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(kymo-vulkan${kind} PRIVATE kymo_tests_headers third_party::vulkan -pthread)
  kymo_compile_in_batches(kymo-vulkan${kind})
  add_executable(kymo-egl${kind} opengl_subject.cpp)
  target_link_libraries(kymo-egl${kind} PRIVATE kymo_tests_headers third_party::glad -pthread ${CMAKE_DL_LIBS})
endforeach()
foreach(subject kymo-vulkan kymo-egl)
  target_include_directories(${subject} PRIVATE ${PROJECT_SOURCE_DIR}/server/include)
  target_compile_definitions(${subject} PRIVATE KYMO_DISABLE)
  set_target_properties(${subject} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(${subject}-zones PRIVATE Kymo::gpu)
endforeach()

add_executable(kymo-quarters quarters_subject.cpp)
target_link_libraries(kymo-quarters PRIVATE kymo_tests_headers third_party::glad third_party::glfw third_party::vulkan)

add_library(kymo-faulty-layer MODULE faulty_layer.cpp)
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/faulty-layer/layer.json CONTENT [[
{"file_format_version": "1.1.2", "layer": {
  "name": "VK_LAYER_KYMO_faulty", "type": "GLOBAL", "library_path": "$<TARGET_FILE:kymo-faulty-layer>",
  "api_version": "1.3.0", "implementation_version": "1", "description": "Misbehaves",
  "functions": {"vkNegotiateLoaderLayerInterfaceVersion": "negotiate"}}}
]])
set_target_properties(kymo-faulty-layer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/faulty-layer)

# The API in C and in C++, and with KYMO_DISABLE and no library.
configure_file(own_clock.c own_clock.cpp COPYONLY)
foreach(kind "" -disabled)
  add_executable(kymo-own-clock${kind} own_clock.c)
  add_executable(kymo-own-clock-cpp${kind} ${CMAKE_CURRENT_BINARY_DIR}/own_clock.cpp)
  foreach(target kymo-own-clock${kind} kymo-own-clock-cpp${kind})
    set_target_properties(${target} PROPERTIES CXX_STANDARD 11)
    target_compile_options(${target} PRIVATE -pedantic)
    if(kind)
      target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/server/include)
      target_compile_definitions(${target} PRIVATE KYMO_DISABLE)
    else()
      target_link_libraries(${target} PRIVATE Kymo::gpu)
    endif()
  endforeach()
endforeach()
set_target_properties(kymo-own-clock-cpp kymo-own-clock-disabled kymo-own-clock-cpp-disabled
                      PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

kymo_test_program(kymo-gpu-tests drawing_test.cpp frame_images_test.cpp tracks_test.cpp)
target_include_directories(kymo-gpu-tests PRIVATE ${PROJECT_SOURCE_DIR}/server/include)
target_link_libraries(kymo-gpu-tests PRIVATE kymo_test_screens)
kymo_suites(kymo-gpu-tests gpu_api gpu_tracks gpu_vulkan gpu_opengl gpu_images gpu_work gpu_programs)
target_compile_definitions(kymo-gpu-tests PRIVATE KYMO_SCHEMA="${PROJECT_SOURCE_DIR}/docs/kymo.xsd")
