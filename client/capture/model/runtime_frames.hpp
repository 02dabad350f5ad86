// Recognizes the frames of the C and C++ runtimes in a call stack.
#pragma once

#include <algorithm>
#include <string_view>

namespace kymo::capture {

/// Whether a function only starts a thread, or is part of the standard library on the way to an allocator or a lock.
/// The short form of a stack leaves such frames out.
inline bool is_runtime_frame(std::string_view name, std::string_view file = {}) {
  constexpr std::string_view kStarts[] = {"operator new", "std::",      "__gnu_cxx::", "[libstdc++",
                                          "libstdc++.so", "__gthread_", "__libc_start"};
  constexpr std::string_view kNames[] = {"_start", "start_thread", "clone", "clone3", "execute_native_thread_routine"};
  // Without full debug information, only its file tells that an inlined function is the standard library's.
  if (file.find("/include/c++/") != std::string_view::npos) return true;
  name = name.substr(0, name.find(" ("));  // drops the qualifier that tells functions of one name apart
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); }) ||
         std::ranges::count(kNames, name) != 0;
}

}  // namespace kymo::capture
