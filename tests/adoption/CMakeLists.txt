# Kymo as it reaches someone else's project. These work outside the checkout.
foreach(suite headers installed from_source packages examples)
  add_test(NAME ${suite} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${suite}.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(${suite} PROPERTIES TIMEOUT 900)
endforeach()
add_test(NAME musl COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/libc.sh ${PROJECT_BINARY_DIR} musl)
set_tests_properties(musl PROPERTIES TIMEOUT 900)
# Installing writes a manifest into the build folder.
set_tests_properties(installed packages examples PROPERTIES RESOURCE_LOCK manifest)

add_executable(kymo-tracy-zones tracy_zones.cpp tracy_zones.c)
target_compile_definitions(kymo-tracy-zones PRIVATE TRACY_FIBERS)
target_link_libraries(kymo-tracy-zones PRIVATE Kymo::tracy -pthread)

# The scripts compile these for themselves; here they are for the linter.
add_library(kymo_adoption_programs OBJECT game.cpp libc_subject.c old_kernel.c threads.cpp)
target_link_libraries(kymo_adoption_programs PRIVATE Kymo::kymo)
add_library(kymo_adoption_tracy_programs OBJECT tracy_forms.cpp tracy_opengl.cpp tracy_vulkan.cpp)
target_link_libraries(kymo_adoption_tracy_programs PRIVATE Kymo::tracy third_party::egl third_party::vulkan)
