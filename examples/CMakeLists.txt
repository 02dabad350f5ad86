# So that their samples lead to source lines.
add_compile_options(-g1)

add_executable(kymo-hello hello.c)
target_link_libraries(kymo-hello PRIVATE Kymo::kymo)

add_executable(kymo-demo demo/main.cpp demo/flock.cpp demo/host.cpp demo/pathfinder.cpp demo/pool.cpp demo/renderer.cpp)
target_link_libraries(kymo-demo PRIVATE Kymo::kymo -pthread)

add_executable(kymo-jobs jobs.cpp)
target_link_libraries(kymo-jobs PRIVATE Kymo::kymo -pthread)

add_executable(kymo-service service.cpp)
target_link_libraries(kymo-service PRIVATE Kymo::kymo)

add_executable(kymo-sorts sorts.cpp)
target_link_libraries(kymo-sorts PRIVATE Kymo::kymo)

if(KYMO_VIEWER)
  add_executable(kymo-scene scene.cpp)
  target_link_libraries(kymo-scene PRIVATE Kymo::gpu third_party::glad third_party::glfw)
endif()
