#include "tests/support/folder.hpp"

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace kymo::test {

Folder::Folder() : path_(std::filesystem::temp_directory_path() / "kymo-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

size_t Folder::count_entries() const {
  return static_cast<size_t>(std::distance(std::filesystem::directory_iterator(path_), {}));
}

Sandbox::Sandbox() {
  for (const char* name : {"XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"})
    setenv(name, folder_.path().c_str(), 1);
  for (const char* name :
       {"DISPLAY", "WAYLAND_DISPLAY", "KYMO_MODE", "KYMO_HISTORY_MB", "KYMO_OUTPUT", "KYMO_LISTEN", "KYMO_TOKEN",
        "KYMO_CLOCK", "KYMO_LAUNCHER", "KYMO_SCHEDULING", "KYMO_SAMPLE", "KYMO_CHARTS", "KYMO_INCLUDE", "KYMO_EXCLUDE",
        "KYMO_MAX_DEPTH", "KYMO_MIN_DURATION", "KYMO_FILE_DIALOG", "DBUS_SESSION_BUS_ADDRESS", "SSH_CONNECTION"}) {
    unsetenv(name);
  }
  std::signal(SIGPIPE, SIG_IGN);
}

std::string read_file(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path).rdbuf();
  return contents.str();
}

void write_file(const std::string& path, std::string_view contents) {
  std::ofstream(path).write(contents.data(), static_cast<std::streamsize>(contents.size()));
}

}  // namespace kymo::test
