// Counts what a Tracy stream had and the capture has not, so that the capture can say so.
#pragma once

#include <map>
#include <string_view>

#include "client/namespaces.hpp"

namespace kymo::record::tracy {

struct Omissions {
  /// `what` is a constant noun in the plural, such as "lock marks". These become one note.
  void leave_out(std::string_view what) { ++left_out[what]; }
  /// `what` is a constant clause in the singular. Each becomes a warning.
  void warn(std::string_view what) { ++warnings[what]; }

  std::map<std::string_view, uint64_t> left_out;
  std::map<std::string_view, uint64_t> warnings;
};

}  // namespace kymo::record::tracy
