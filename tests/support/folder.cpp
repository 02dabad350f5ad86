// Temporary folders, the tests' sandbox, and reading and writing whole files.
#include "tests/support/folder.hpp"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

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
  setenv("TERM", "xterm", 1);
  std::vector<std::string> names{"NO_COLOR", "DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS",
                                 "SSH_CONNECTION"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("KYMO_") && !text.starts_with("KYMO_BENCH_"))
      names.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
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
