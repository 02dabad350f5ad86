// System calls that bypass the C library, and so also the wrappers of server/platform/linux/sandbox/wrapped_calls.cpp.
#pragma once

#include <unistd.h>

#include <array>
#include <cerrno>

namespace kymo::server {

using CallArguments = std::array<long, 6>;

/// Returns the kernel's result: a failure is a negative errno.
inline long raw_call(long number, const CallArguments& arguments = {}) {
  // Copied first, since a function call between the assignments below could overwrite the registers.
  const auto [a, b, c, d, e, f] = arguments;
#if defined(__x86_64__)
  register long fourth __asm__("r10") = d;
  register long fifth __asm__("r8") = e;
  register long sixth __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                   : "rcx", "r11", "memory");
  return number;
#elif defined(__aarch64__)
  register long code __asm__("x8") = number;
  register long first __asm__("x0") = a;
  register long second __asm__("x1") = b;
  register long third __asm__("x2") = c;
  register long fourth __asm__("x3") = d;
  register long fifth __asm__("x4") = e;
  register long sixth __asm__("x5") = f;
  __asm__ volatile("svc 0"
                   : "+r"(first)
                   : "r"(code), "r"(second), "r"(third), "r"(fourth), "r"(fifth), "r"(sixth)
                   : "memory");
  return first;
#else
  const long result = syscall(number, a, b, c, d, e, f);
  return result == -1 ? -errno : result;  // there are no wrappers here
#endif
}

/// A call that the program has asked for, and which has yet to be made.
struct ProgramCall {
  long number;
  CallArguments arguments;
  long (*pass_on)(long number, const CallArguments& arguments);  // returns what `raw_call` does

  long operator()() const { return pass_on(number, arguments); }
};

}  // namespace kymo::server
