#include "client/symbols/native/packages.hpp"

#include <filesystem>
#include <fstream>

#include "client/symbols/native/regular_file.hpp"

namespace kymo::symbols {
namespace {

/// The Debian package that has installed the file, or nothing.
std::string package_of(const std::string& path) {
  // /bin and /lib are links into /usr, and a package may list either form.
  const std::string other = path.substr(std::string_view("/usr").size());
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/var/lib/dpkg/info", error)) {
    if (entry.path().extension() != ".list") continue;
    std::ifstream list(entry.path());
    for (std::string line; std::getline(list, line);) {
      if (line != path && line != other) continue;
      const std::string name = entry.path().stem();
      return name.substr(0, name.find(':'));
    }
  }
  return {};
}

}  // namespace

bool is_windows_module(const std::string& path) {
  std::ifstream file(RegularFile(path).safe_path(), std::ios::binary);
  return file.get() == 'M' && file.get() == 'Z';
}

std::string advice_on_symbols(const std::string& path) {
  if (!path.starts_with("/usr/") || path.starts_with("/usr/local/"))
    return "build it with -g and do not strip it, or give its debug file to --symbols DIR";
  const std::string package = package_of(path);
  return (package.empty()
              ? "install its package's debug symbols, as with `dnf debuginfo-install " + path + "`"
              : "install the debug symbols of the package " + package + ", usually " + package + "-dbgsym") +
         ", or set DEBUGINFOD_URLS";
}

}  // namespace kymo::symbols
