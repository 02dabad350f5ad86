# The sources are written for a recent glibc. With an older one, or with musl, a header fills the gaps.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #include <sys/syscall.h>
  #include <unistd.h>
  #if !defined(__GLIBC__) || !defined(SYS_close_range)
  #error
  #endif
  int main() { return gettid(); }" KYMO_HAS_RECENT_GLIBC)
if(NOT KYMO_HAS_RECENT_GLIBC)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-include${PROJECT_SOURCE_DIR}/common/base/libc_compat.hpp>")
endif()
