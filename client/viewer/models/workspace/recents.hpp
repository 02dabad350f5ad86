// The captures that were last opened or saved, kept in the user's state folder. A failure to keep them is no error.
#pragma once

#include <string>
#include <vector>

#include "client/namespaces.hpp"

namespace kymo::viewer {

struct RecentCapture {
  std::string path;
  // Safe to print.
  std::string name;
  std::string folder;
  std::string size;

  bool operator==(const RecentCapture&) const = default;
};

/// Newest first, and only those that still exist.
std::vector<RecentCapture> recent_captures();
void remember_capture(const std::string& path);

}  // namespace kymo::viewer
