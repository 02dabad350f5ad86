# Someone else's project, in C. HOW is package, subdirectory or fetch, and FROM says where Kymo's source is.
cmake_minimum_required(VERSION 3.20)
project(Consumer C)

if(HOW STREQUAL package)
  find_package(Kymo 0.1 REQUIRED)
elseif(HOW STREQUAL subdirectory)
  add_subdirectory(${FROM} kymo)
else()
  include(FetchContent)
  FetchContent_Declare(kymo GIT_REPOSITORY ${FROM} GIT_TAG main)
  FetchContent_MakeAvailable(kymo)
endif()

add_executable(hello hello.c)
target_link_libraries(hello PRIVATE Kymo::kymo)

add_executable(hello-static hello.c)
target_link_libraries(hello-static PRIVATE Kymo::static)

add_executable(hello-calls hello.c)
kymo_instrument_functions(hello-calls)

add_executable(hello-tracy tracy_zones.c)
target_compile_definitions(hello-tracy PRIVATE ALONE TRACY_FIBERS)
target_link_libraries(hello-tracy PRIVATE Kymo::tracy)
