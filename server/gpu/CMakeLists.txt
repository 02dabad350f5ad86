# libkymo-gpu.so: what <kymo/vulkan.h> and <kymo/opengl.h> call. It is also the Vulkan layer of --gpu.
set(opengl opengl/api.cpp opengl/context.cpp opengl/contexts.cpp opengl/driver_info.cpp opengl/timer_queries.cpp
           opengl/window_images.cpp)
set(vulkan
    vulkan/api.cpp vulkan/command_buffer.cpp vulkan/command_hooks.cpp vulkan/device.cpp vulkan/layer.cpp
    vulkan/object_hooks.cpp vulkan/objects.cpp vulkan/query_pools.cpp vulkan/queue.cpp vulkan/queue_commands.cpp
    vulkan/queue_hooks.cpp vulkan/recording.cpp vulkan/result_ring.cpp vulkan/submission.cpp
    vulkan/swapchain_images.cpp)
add_library(kymo_gpu SHARED frame_images.cpp timestamps.cpp unique_name.cpp ${opengl} ${vulkan})
set_target_properties(kymo_gpu PROPERTIES OUTPUT_NAME kymo-gpu SOVERSION 1 EXPORT_NAME gpu INSTALL_RPATH $ORIGIN
                                          CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                          LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:kymo_shared>
                                          LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_compile_options(kymo_gpu PRIVATE $<$<NOT:$<CONFIG:Release>>:-O2> -fno-exceptions -fno-rtti)
target_include_directories(kymo_gpu SYSTEM PRIVATE ${KYMO_VULKAN_INCLUDE})
target_link_libraries(kymo_gpu PUBLIC kymo_shared
                               PRIVATE $<BUILD_INTERFACE:kymo_server_headers> $<BUILD_INTERFACE:kymo_common_headers>
                                       -pthread ${CMAKE_DL_LIBS})
# A game may bring an older C++ runtime, so this library has its own, hidden.
target_link_options(kymo_gpu PRIVATE -static-libstdc++ -static-libgcc
                                     LINKER:--no-undefined,--gc-sections,-z,nodelete,-z,now,--as-needed
                                     LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
kymo_compile_in_batches(kymo_gpu)
add_library(Kymo::gpu ALIAS kymo_gpu)

file(GENERATE OUTPUT $<TARGET_FILE_DIR:kymo_shared>/kymo-vulkan/vulkan/implicit_layer.d/kymo.json INPUT vulkan/layer.json)
