#include "client/viewer/models/workspace/recents.hpp"

#include <filesystem>
#include <fstream>

#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/capture/storage/file.hpp"

namespace kymo::viewer {
namespace {

constexpr size_t kMostRecents = 8;

/// Each path in it ends with a NUL, the one byte that a path cannot hold.
constexpr const char* kListName = "recent";

}  // namespace

std::vector<RecentCapture> recent_captures() {
  std::vector<RecentCapture> captures;
  std::ifstream list(state_file(kListName));
  for (std::string line; captures.size() < kMostRecents && std::getline(list, line, '\0');) {
    const std::filesystem::path path = line;
    std::error_code error;
    const auto size = static_cast<double>(std::filesystem::file_size(path, error));
    if (error) continue;
    captures.push_back(
        {line, printable(path.filename().native()), printable(path.parent_path().native()), format_bytes(size)});
  }
  return captures;
}

void remember_capture(const std::string& path) {
  std::error_code error;
  const std::string newest = std::filesystem::canonical(path, error);
  if (error) return;
  std::string list = newest + '\0';
  for (const RecentCapture& capture : recent_captures()) {
    if (capture.path != newest) list += capture.path + '\0';
  }
  [[maybe_unused]] const Status status = write_whole_file(state_file(kListName), as_bytes(list));
}

}  // namespace kymo::viewer
