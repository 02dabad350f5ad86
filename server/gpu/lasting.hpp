// For the libraries' global state, which a program's exit handlers and remaining threads may still use.
#pragma once

namespace kymo::gpu {

/// The one T of the process. It is made at its first use, and never destroyed.
template <typename T>
T& lasting() {
  static T& instance = *new T;
  return instance;
}

}  // namespace kymo::gpu
