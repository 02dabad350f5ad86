// Supplies what the library uses of a recent glibc, where the C library is an older glibc or musl.
//
// No source includes this header. cmake/Libc.cmake puts it ahead of each C++ file, and only where it is needed.
#pragma once

#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

// System calls since Linux 5.1 have the same numbers on x86-64 and AArch64. An older kernel answers them with ENOSYS,
// so each caller needs a way to do without.
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_close_range
#define SYS_close_range 436
#endif

// glibc has these two since 2.30. They get other names here, so that they clash with no program's own.
inline pid_t kymo_gettid() {
  return static_cast<pid_t>(syscall(SYS_gettid));
}
#define gettid kymo_gettid

inline ssize_t kymo_getdents64(int descriptor, void* buffer, size_t size) {
  return syscall(SYS_getdents64, descriptor, buffer, size);
}
#undef getdents64
#define getdents64 kymo_getdents64

#if !defined(__GLIBC__)

// From 1.2.4 on, musl has only the plain name.
#ifndef dirent64
#define dirent64 dirent
#endif

// musl refuses to dlopen a library that has initial-exec thread-locals. The library asks for that model because glibc
// may call malloc at a thread's first access under the others, which musl never does.
#define tls_model(model) tls_model("global-dynamic")

// The library calls on_exit from its destructor, to finish after all other destructors. musl runs no function that is
// registered so late. So this reports a failure, and the library finishes at once.
inline int kymo_on_exit(void (* /*function*/)(int, void*), void* /*argument*/) {
  return -1;
}
#define on_exit kymo_on_exit

#endif
